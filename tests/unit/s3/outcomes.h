#pragma once

#include <string_view>

#include "api/s3/fault.h"

namespace carbon::api::s3 {

/// The error's code, or "ok".
template <class T>
std::string_view code_of(const Outcome<T>& outcome) {
  return outcome ? "ok" : outcome.error().code.name;
}

}  // namespace carbon::api::s3
