#pragma once

#include "iceberg/table_commit.h"
#include "iceberg/table_creation.h"
#include "iceberg/view_creation.h"

/// The requests of a client.
namespace carbon::iceberg {

/// A CommitTableRequest, without an identifier.
std::string serialize(const TableCommit& commit);
std::string serialize(const CreateTable& request);

/// Makes a staged table real. `updates` follow those that describe it.
TableCommit commit_of_staged(const TableMetadata& staged, std::span<const TableUpdate> updates);

std::string serialize(const CreateView& request);
/// A CommitViewRequest that makes the request's query and columns the view's, and adds its properties.
std::string serialize_replacement(const CreateView& request, const std::string& view_uuid);

}  // namespace carbon::iceberg
