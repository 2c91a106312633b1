#pragma once

#include "auth/context.h"
#include "sql/load.h"

namespace carbon::loading {

/// Engines hold no key to what they load. They ask Carbon for its bytes, with a ticket that opens one file for one
/// statement, on any replica.
struct Ticket {
  OperationId operation;
  std::string storage;
  std::string file;  ///< of an upload, its folder
  std::string etag;
  std::int64_t bytes = 0;
  bool is_in_parts = false;
};

/// Authorizes nothing.
Result<sql::LoadFile> issue_ticket(const catalog::Context& context, std::string name, const Ticket& ticket);

struct PieceRequest {
  std::string ticket;
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

/// Gives at least the first of those bytes. Fails with unprocessable if the file has changed or gone since it was
/// listed.
Result<std::string> read_piece(const catalog::Context& context, const PieceRequest& request);

}  // namespace carbon::loading
