#include "pgwire/requests.h"

#include "base/text.h"
#include "pgwire/fault.h"
#include "pgwire/fields.h"

namespace carbon::pgwire {
namespace {

Failure violation(std::string_view what) { return with_state(state::protocol_violation, what); }

/// A count, and then that many items.
template <class Item>
std::vector<Item> read_list(Fields& fields, const auto& read_item) {
  std::vector<Item> items;
  for (auto left = fields.number<std::uint16_t>(); left > 0 && !fields.is_short(); --left)
    items.emplace_back(read_item());
  return items;
}

Result<Formats> read_formats(Fields& fields) {
  const auto codes = read_list<std::uint16_t>(fields, [&] { return fields.number<std::uint16_t>(); });
  if (std::ranges::any_of(codes, [](std::uint16_t code) { return code > 1; }))
    return violation("A value's format is 0 for text, or 1 for binary");
  return Formats{{codes.begin(), codes.end()}};
}

Result<Request> read_bind(Fields& fields) {
  Bind bind{std::string(fields.text()), std::string(fields.text())};
  CARBON_ASSIGN(bind.value_formats, read_formats(fields));
  bind.values = read_list<std::optional<std::string>>(fields, [&] { return fields.value(); });
  CARBON_ASSIGN(bind.result_formats, read_formats(fields));
  if (!bind.value_formats.fit(bind.values.size()))
    return violation("A Bind has neither one format nor one for each value");
  return bind;
}

template <class Kind>
Result<Request> read_target(Fields& fields) {
  const std::string_view kind = fields.take(1);
  if (kind != "P" && kind != "S") return violation("A Describe or a Close is of a statement or a portal");
  return Kind{{kind == "P", std::string(fields.text())}};
}

Result<Request> read_fields(char type, Fields& fields) {
  const auto int32 = [&] { return fields.number<std::int32_t>(); };
  switch (type) {
    case 'Q': return SimpleQuery{std::string(fields.text())};
    case 'P':
      return Parse{std::string(fields.text()), std::string(fields.text()), read_list<std::int32_t>(fields, int32)};
    case 'B': return read_bind(fields);
    case 'D': return read_target<Describe>(fields);
    case 'C': return read_target<Close>(fields);
    case 'E': return Execute{std::string(fields.text()), int32()};
    case 'S': return Sync();
    case 'H': return Flush();
    case 'c':
    case 'd':
    case 'f': fields.take(fields.rest().size()); return CopyIn();
    case 'X': return Terminate();
    default: return violation(fmt::format("Carbon takes no message of the type {}", printable(std::string(1, type))));
  }
}

}  // namespace

Result<Opening> read_opening(std::string_view body) {
  constexpr std::uint16_t special = 1234;
  Fields fields(body);
  const auto major = fields.number<std::uint16_t>();
  const auto minor = fields.number<std::uint16_t>();
  if (major == special && minor == 5678) return Cancel{fields.number<std::int32_t>(), std::string(fields.rest())};
  if (major == special && minor == 5679 && fields.is_whole()) return AskForTls();
  if (major == special && minor == 5680 && fields.is_whole()) return AskForGss();
  if (major != 3) return with_state(state::not_supported, "Carbon speaks version 3 of PostgreSQL's protocol");
  Startup startup{minor};
  for (std::string_view name = fields.text(); !name.empty(); name = fields.text())
    startup.parameters[std::string(name)] = fields.text();
  if (!fields.is_whole() || !is_utf8(body.substr(4))) return violation("The first message is malformed");
  return startup;
}

Result<Request> read_request(char type, std::string_view body) {
  Fields fields(body);
  CARBON_ASSIGN(Request request, read_fields(type, fields));
  if (!fields.is_whole()) return violation(fmt::format("A message of the type {} is malformed", type));
  return request;
}

}  // namespace carbon::pgwire
