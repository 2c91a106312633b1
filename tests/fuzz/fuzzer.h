#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace carbon::fuzz {

/// Each fuzzer defines it.
void run(std::string_view input);

inline void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "Broken: {}\n", promise);
  std::abort();
}

}  // namespace carbon::fuzz

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers): libFuzzer's name, once in each program
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  carbon::fuzz::run({reinterpret_cast<const char*>(data), size});
  return 0;
}
