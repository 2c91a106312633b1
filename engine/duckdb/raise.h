#pragma once

#include "base/result.h"

/// Carbon's errors on their way through DuckDB, which knows only exceptions. read_error() gives them back as they were.
namespace carbon::engine::duck {

inline constexpr const char* raised_kind_key = "carbon_kind";
inline constexpr const char* raised_cause_key = "carbon_cause";

[[noreturn]] void raise(const Error& error);
[[noreturn]] inline void raise(const Failure& failure) { raise(failure.error()); }

template <class T>
T or_raise(Result<T> result) {
  if (!result) raise(result.error());
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace carbon::engine::duck
