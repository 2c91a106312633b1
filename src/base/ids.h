#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace carbon {

struct Uuid {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// A version 4 UUID from the system's secure generator.
  static Uuid random();
  /// Reads 32 hex digits of either case, with or without the usual dashes.
  static std::optional<Uuid> parse(std::string_view text);

  std::string hex() const;   ///< 32 lower-case digits
  std::string text() const;  ///< with dashes
  /// The 16 bytes in this machine's order: for keys in memory, never for storing.
  std::string_view raw() const { return {reinterpret_cast<const char*>(this), sizeof(Uuid)}; }
  bool is_nil() const { return high == 0 && low == 0; }

  auto operator<=>(const Uuid&) const = default;
};

/// For ids that Carbon or an operator chose. Tenants' users choose some tables' ids, and could flood a hash table.
struct UuidHash {
  std::size_t operator()(const Uuid& id) const noexcept { return id.high ^ id.low; }
};

/// A UUID that cannot be mixed up with the id of another kind of thing.
template <class Tag>
struct Id : Uuid {
  static Id random() { return {Uuid::random()}; }
  static std::optional<Id> parse(std::string_view text) {
    return Uuid::parse(text).transform([](Uuid uuid) { return Id{uuid}; });
  }

  auto operator<=>(const Id&) const = default;
};

/// A tenant. The nil id is the platform, which holds the operators and the list of tenants.
using TenantId = Id<struct TenantTag>;
/// A namespace, table or view. The nil id is the tenant itself.
using ObjectId = Id<struct ObjectTag>;
/// A principal, group or role.
using SubjectId = Id<struct SubjectTag>;
using GrantId = Id<struct GrantTag>;
/// One act of a caller; it joins a snapshot's stamp to its ledger entry.
using OperationId = Id<struct OperationTag>;

}  // namespace carbon
