#pragma once

#include <cstdint>
#include <string>

#include "base/enum_names.h"
#include "base/ids.h"

namespace carbon::identity {

/// A subject can be a member of the types that follow its own.
enum class SubjectType : std::uint8_t { principal, group, role };
inline constexpr EnumNames<SubjectType, 3> subject_types{{"principal", "group", "role"}};
constexpr const auto& names_of(SubjectType) { return subject_types; }

enum class PrincipalKind : std::uint8_t { person, service, agent };
inline constexpr EnumNames<PrincipalKind, 3> principal_kinds{{"person", "service", "agent"}};
constexpr const auto& names_of(PrincipalKind) { return principal_kinds; }

/// Whatever can hold a grant.
struct Subject {
  SubjectId id;
  SubjectType type = SubjectType::principal;
  std::string name;
  bool built_in = false;
  std::int64_t created_ms = 0;

  // The rest is for principals.
  PrincipalKind kind = PrincipalKind::person;
  std::string attributes = "{}";  ///< a JSON object
  std::string secret_hash;
  /// Tokens carry it, so raising it ends them all.
  std::int64_t generation = 0;
  bool disabled = false;
};

}  // namespace carbon::identity
