#include "loading/tickets.h"

#include "base/codec.h"
#include "loading/uploads.h"

namespace carbon::loading {
namespace {

/// So that nothing else which Carbon has sealed, such as a password that a user chose, passes for a ticket.
constexpr std::string_view ticket_mark{"\0ticket", 7};

}  // namespace

Result<sql::LoadFile> issue_ticket(const catalog::Context& context, std::string name, const Ticket& ticket) {
  CARBON_ASSIGN(const identity::KeyringPtr keyring, context.keyring());
  return sql::LoadFile{std::move(name), ticket.bytes,
                       keyring->seal(concat(ticket_mark, json::serialize(json::write(ticket))))};
}

Result<std::string> read_piece(const catalog::Context& context, const PieceRequest& request) {
  CARBON_ASSIGN(const identity::KeyringPtr keyring, context.keyring());
  const std::string text = keyring->unseal(request.ticket).value_or("");
  if (!text.starts_with(ticket_mark)) return forbidden("That is no ticket");
  CARBON_ASSIGN(const json::Value fields, json::parse_stored(std::string_view(text).substr(ticket_mark.size())));
  const auto ticket = json::read_stored<Ticket>(fields);
  if (ticket.operation != context.caller().operation) return forbidden("The ticket is another statement's");
  if (request.offset < 0 || request.bytes < 1 || request.bytes > ticket.bytes - request.offset)
    return bad_request("The file has {} bytes", ticket.bytes);

  auto offset = static_cast<std::size_t>(request.offset);
  // A small piece needs no fresh pages, and the built-in store has no round trip to pay for.
  const std::size_t most = ticket.storage == storage::builtin_name ? mib : sql::max_piece_bytes;
  std::size_t bytes = std::min(static_cast<std::size_t>(request.bytes), most);
  std::string file = ticket.file;
  if (ticket.is_in_parts) {
    file += fmt::format("/{}", offset / part_bytes);
    offset %= part_bytes;
    bytes = std::min(bytes, part_bytes - offset);
  }
  CARBON_ASSIGN(const storage::StorePtr store,
                context.catalog().stores.open(context.platform().setup(), ticket.storage));
  std::string piece(bytes, '\0');
  const Result<void> read = store->read(file, ticket.etag, offset, piece);
  if (!read && !failed_with(read, ErrorKind::unavailable))
    return unprocessable("It was changed or deleted while it was read");
  return read.transform([&] { return std::move(piece); });
}

}  // namespace carbon::loading
