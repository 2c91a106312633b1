#include "tenancy/coordinates.h"

#include <algorithm>

#include "base/text.h"

namespace carbon::tenancy {
namespace {

constexpr std::size_t hex_digits = 32;

/// An id has one spelling, so that no two names can stand for it.
template <class Id>
std::optional<Id> id_after(std::string_view marker, std::string_view text) {
  if (text.size() != marker.size() + hex_digits || !text.starts_with(marker)) return std::nullopt;
  const std::string_view digits = text.substr(marker.size());
  if (digits.find_first_of("ABCDEF") != std::string_view::npos) return std::nullopt;
  return Id::parse(digits);
}

}  // namespace

std::string Coordinates::prefix() const { return "w_" + id_.hex(); }
std::string Coordinates::warehouse_name() const { return fmt::format("carbon-{}-w-{}", env_, id_.hex()); }
std::string Coordinates::key_prefix() const { return env_ + '/' + prefix(); }
std::vector<std::string> Coordinates::opaque_namespace() const { return {env_, prefix()}; }

bool Coordinates::is_opaque_namespace(std::span<const std::string> levels) const {
  return join(levels, ".") == env_ + '.' + prefix();
}

std::string Coordinates::root(std::string_view bucket) const { return fmt::format("s3://{}/{}", bucket, key_prefix()); }

std::string Coordinates::default_location(std::string_view bucket, ObjectId table) const {
  return root(bucket) + '/' + table_id_text(table);
}

std::optional<TenantId> tenant_id_in(std::string_view reference) {
  if (const auto id = id_after<TenantId>("w_", reference)) return id;
  constexpr std::string_view marker = "-w-";
  if (reference.starts_with("carbon-") && reference.size() > marker.size() + hex_digits) {
    return id_after<TenantId>(marker, reference.substr(reference.size() - marker.size() - hex_digits));
  }
  return TenantId::parse(reference);
}

Result<void> check_env(std::string_view env) {
  const bool plain = std::ranges::all_of(env, [](char c) { return is_ascii_alnum(c) || c == '-'; });
  if (env.empty() || env.size() > 32 || !plain || env != to_lower(env)) {
    return bad_request("The env \"{}\" must be 1 to 32 lower-case letters, digits and dashes", env);
  }
  return {};
}

std::string table_id_text(ObjectId id) { return "ds_" + id.hex(); }
std::optional<ObjectId> parse_table_id(std::string_view text) { return id_after<ObjectId>("ds_", text); }

}  // namespace carbon::tenancy
