#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <exception>
#include <expected>
#include <functional>
#include <string>
#include <utility>

namespace carbon {

/// What went wrong, as far as a caller may act on it. `http/` maps each kind to one status and one error type.
enum class ErrorKind : std::uint8_t {
  bad_request,
  illegal_argument,  ///< A bad request that Iceberg's Java client expects under this other type.
  unauthenticated,
  forbidden,
  not_found,
  no_such_tenant,
  no_such_namespace,
  no_such_table,
  no_such_view,
  no_such_plan,
  no_such_plan_task,
  already_exists,
  not_empty,
  commit_failed,  ///< A commit's requirement does not hold; the client may refresh and try again.
  gone,           ///< A cursor points into a history that no longer exists.
  canceled,       ///< The work is no longer wanted, or is another replica's now.
  too_large,
  unprocessable,
  unavailable,      ///< Nothing was changed; trying again later may work.
  not_ready,        ///< What was asked for is being made.
  outcome_unknown,  ///< A change may or may not have been stored.
  internal,
  would_block,  ///< The call must be repeated on a worker thread. Never shown to a client.
};

/// Tells apart errors of one kind, for the few that some caller treats in its own way. Clients are not shown it.
enum class Cause : std::uint8_t {
  other,
  access_denied,  ///< An object store has refused the key.
  read_refused,   ///< Storage has refused an engine a read, or the engine has no key for it.
  write_refused,  ///< The same for a write.
  cannot_follow,  ///< A sync has met a change that it cannot make.
};

struct Error {
  ErrorKind kind;
  std::string message;  ///< What happened, to what, and what to do next.
  Cause cause = Cause::other;
};

template <class T>
using Result = std::expected<T, Error>;

/// A value that converts to any failed Result.
using Failure = std::unexpected<Error>;

/// Long work asks it again and again whether to go on, and gives up with its failure.
using Guard = std::function<Result<void>()>;

Failure vfail(ErrorKind kind, fmt::string_view format, fmt::format_args args);

template <ErrorKind Kind>
struct ErrorFactory {
  template <class... Args>
  Failure operator()(fmt::format_string<Args...> format, Args&&... args) const {
    return vfail(Kind, format.get(), fmt::make_format_args(args...));
  }
};

inline constexpr ErrorFactory<ErrorKind::bad_request> bad_request;
inline constexpr ErrorFactory<ErrorKind::illegal_argument> illegal_argument;
inline constexpr ErrorFactory<ErrorKind::unauthenticated> unauthenticated;
inline constexpr ErrorFactory<ErrorKind::forbidden> forbidden;
inline constexpr ErrorFactory<ErrorKind::not_found> not_found;
inline constexpr ErrorFactory<ErrorKind::no_such_tenant> no_such_tenant;
inline constexpr ErrorFactory<ErrorKind::no_such_namespace> no_such_namespace;
inline constexpr ErrorFactory<ErrorKind::no_such_table> no_such_table;
inline constexpr ErrorFactory<ErrorKind::no_such_view> no_such_view;
inline constexpr ErrorFactory<ErrorKind::no_such_plan> no_such_plan;
inline constexpr ErrorFactory<ErrorKind::no_such_plan_task> no_such_plan_task;
inline constexpr ErrorFactory<ErrorKind::already_exists> already_exists;
inline constexpr ErrorFactory<ErrorKind::not_empty> not_empty;
inline constexpr ErrorFactory<ErrorKind::commit_failed> commit_failed;
inline constexpr ErrorFactory<ErrorKind::gone> gone;
inline constexpr ErrorFactory<ErrorKind::canceled> canceled;
inline constexpr ErrorFactory<ErrorKind::too_large> too_large;
inline constexpr ErrorFactory<ErrorKind::unprocessable> unprocessable;
inline constexpr ErrorFactory<ErrorKind::unavailable> unavailable;
inline constexpr ErrorFactory<ErrorKind::not_ready> not_ready;
inline constexpr ErrorFactory<ErrorKind::outcome_unknown> outcome_unknown;
inline constexpr ErrorFactory<ErrorKind::internal> internal_error;
inline constexpr ErrorFactory<ErrorKind::would_block> would_block;

template <class T>
bool failed_with(const Result<T>& result, ErrorKind kind) {
  return !result && result.error().kind == kind;
}

/// Calls `run`, which returns a Result. Carbon's code reports by Result, but the libraries under it may throw.
auto without_exceptions(auto&& run) -> decltype(run()) {
  try {
    return run();
  } catch (const std::exception& exception) {
    return internal_error("Unexpected failure: {}", exception.what());
  }
}

}  // namespace carbon

#define CARBON_JOIN_TOKENS(a, b) a##b
#define CARBON_JOIN(a, b) CARBON_JOIN_TOKENS(a, b)

/// Returns the error of a failed Result from the enclosing function.
#define CARBON_TRY(...)                                                                                                \
  do {                                                                                                                 \
    if (auto CARBON_JOIN(carbon_tried_, __LINE__) = (__VA_ARGS__); !CARBON_JOIN(carbon_tried_, __LINE__)) [[unlikely]] \
      return ::carbon::Failure(std::move(CARBON_JOIN(carbon_tried_, __LINE__)).error());                               \
  } while (false)

/// Like CARBON_TRY, and moves the value into `target`, a declaration or an existing variable. At most one per line.
#define CARBON_ASSIGN(target, ...)                                                      \
  auto CARBON_JOIN(carbon_result_, __LINE__) = (__VA_ARGS__);                           \
  if (!CARBON_JOIN(carbon_result_, __LINE__)) [[unlikely]]                              \
    return ::carbon::Failure(std::move(CARBON_JOIN(carbon_result_, __LINE__)).error()); \
  target = *std::move(CARBON_JOIN(carbon_result_, __LINE__))
