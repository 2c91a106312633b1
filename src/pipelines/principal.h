#pragma once

#include "auth/context.h"
#include "auth/view.h"

namespace carbon::pipelines {

/// Whom a view's refreshes or a schedule's statements run as.
struct Principal {
  SubjectId id;
  std::string name;
  std::string claims;
  /// A service that has named it by ACT_AS alone, so that only the rights which both have count. Otherwise nil.
  SubjectId service;

  /// The caller, unless another is `named`. That needs ACT_AS.
  static Result<Principal> of(const catalog::View& view, const std::optional<std::string>& named);
  /// A digest of its attributes, groups and roles, by which policies tell readers apart.
  std::string standing_in(const catalog::State& state) const;
  /// A new request of its own, with the rights that it has now. `channel` is one of the two below.
  Result<catalog::Context> context(catalog::Catalog& catalog, TenantId tenant, std::string_view channel,
                                   OperationId operation = OperationId::random()) const;
};

inline constexpr std::string_view refresh_channel = "pipeline";
inline constexpr std::string_view schedule_channel = "schedule";

/// Whether the caller could have whatever the principal can read anyway.
bool speaks_for(const catalog::View& view, SubjectId principal, SubjectId service = {});

/// An engine's words can quote a row, so only those who speak for the principal get them.
std::string error_for(const catalog::View& view, SubjectId principal, std::string error);

}  // namespace carbon::pipelines
