#pragma once

#include "state/registry.h"

namespace carbon::catalog::rows {

/// How the core's own rows are stored.

template <class Item>
struct MappedKind : RowKind {
  database::Mapping<Item> mapping;
};

struct LabelsOf {
  ObjectId object;
  Labels labels;
};

struct Core {
  RowKind tenant;
  RowKind memberships;
  MappedKind<TenantSettings> settings;
  MappedKind<Revocation> revocation;
  MappedKind<identity::Subject> subject;
  MappedKind<access::Grant> grant;
  MappedKind<Namespace> space;
  MappedKind<Table> table;
  MappedKind<LabelsOf> labels;
  MappedKind<Foreign> foreign;
  MappedKind<access::Policy> policy;
};

const Core& core();
void register_core(Registry& registry);

/// The platform's rows have no `tenant_id`.
database::Statement store(const Document& document);
database::Statement store(const Tenant& tenant);

}  // namespace carbon::catalog::rows
