#pragma once

#include "api/route_group.h"
#include "auth/object_name.h"
#include "base/codec.h"
#include "state/page.h"
#include "tenancy/table_id.h"

namespace carbon::api::admin {

/// An endpoint is declared once, by an Operation and a function. The function's signature says what is read from the
/// request and what is answered, so both the parsing and the OpenAPI description come from it.
///
/// Its parameters, in any order:
///   Call&, const Context&, const View&   the request, the caller in the tenant, and the catalog as they see it
///   const std::string&, ObjectId         the path's next placeholder; as an ObjectId it is a table's id
///   const PageRequest&                   the query's `after` and `limit`
///   const Parameters<T>&                 the query's fields that the struct T has
///   any other struct                     the body
/// It returns a Result of void (204), of a struct, or of a vector or a Page of structs; or it returns Described<T>.

using catalog::Context;
using catalog::Page;
using catalog::PageRequest;
using catalog::View;
using json::About;
using json::Nullable;
using json::OneOf;
using json::Raw;
using json::Text;
using json::Time;
using Strings = std::vector<std::string>;
using enum Route::Mode;

inline constexpr std::string_view next_note = "Send as `after` for the next page; null on the last";

struct Operation {
  std::string_view method;
  std::string path;         ///< below the scope's
  std::string_view action;  ///< a literal: its name in the audit
  std::string id;
  std::string summary;
  std::string_view list;                              ///< the field of the answer that has a vector's or a Page's items
  std::string_view media_types = "application/json";  ///< of the answer, with spaces between them
  int empty_status = 0;                               ///< of an answer without a body, if it has one
  bool has_own_errors = false;
};

template <class T>
struct Parameters : T {};

/// For a function that makes its own response, or parks the call. What it sends must have the shape of T.
template <class T>
struct Described : Answer {
  using Answer::Answer;
  Described(Answer answer) : Answer(std::move(answer)) {}
  Described(const T& body) : Answer(http::json_response(json::write_object(body))) {}
};

struct Endpoint {
  enum class Items : std::uint8_t { one, list, page };

  Operation operation;
  std::optional<RouteGroup::Into> into;  ///< nothing if it needs no token
  std::size_t max_body_bytes = 0;
  bool admits_agents = false;
  Route::Mode mode = plain;
  std::function<Answer(Call&)> answer;  ///< null if other code serves it
  decltype(Route::answer_again) answer_again;

  std::vector<const json::Record*> parameters;
  json::Object (*body)(json::Schemas&) = nullptr;
  json::Object (*result)(json::Schemas&) = nullptr;
  Items items = Items::one;
};

/// A request, while a function's arguments are taken from it.
struct Arguments {
  Call& call;
  std::size_t next_placeholder = 0;

  Result<std::string> placeholder();
  Result<void> read_query(const json::Codec& codec, void* out) const;
};

/// How one type of parameter is read, and described.
template <class T>
struct Argument {
  static Result<T> of(Arguments& from) {
    CARBON_ASSIGN(const json::Value* body, from.call.body());
    return json::read<T>(*body);
  }
  static void describe(Endpoint& endpoint) { endpoint.body = json::schema_of<T>; }
};

template <class T>
struct Argument<Parameters<T>> {
  static Result<Parameters<T>> of(Arguments& from) {
    Parameters<T> parameters{};
    CARBON_TRY(from.read_query(json::codec<T>, static_cast<T*>(&parameters)));
    return parameters;
  }
  static void describe(Endpoint& endpoint) { endpoint.parameters.push_back(json::record_of<T>()); }
};

template <>
struct Argument<PageRequest> {
  static Result<PageRequest> of(Arguments& from);
  static void describe(Endpoint& endpoint);
};

template <>
struct Argument<Call> {
  static Result<std::reference_wrapper<Call>> of(Arguments& from) { return from.call; }
};

template <>
struct Argument<Context> {
  static Result<std::reference_wrapper<const Context>> of(Arguments& from) { return from.call.context; }
};

template <>
struct Argument<View> {
  static Result<View> of(Arguments& from) { return from.call.context.view(); }
};

template <>
struct Argument<std::string> {
  static Result<std::string> of(Arguments& from) { return from.placeholder(); }
};

template <>
struct Argument<std::string_view> : Argument<std::string> {};

template <>
struct Argument<ObjectId> {
  static Result<ObjectId> of(Arguments& from);
};

/// A body that is described, and that the function reads itself.
template <class T>
struct Unparsed {};

template <class T>
struct Argument<Unparsed<T>> {
  static Result<Unparsed<T>> of(Arguments&) { return {}; }
  static void describe(Endpoint& endpoint) { endpoint.body = json::schema_of<T>; }
};

/// How one type of result is sent, and described.
template <class T>
struct Outcome {
  using Item = T;
  static constexpr auto items = Endpoint::Items::one;
  static json::Value body(const T& value, std::string_view) { return json::write(value); }
};

template <class T>
struct Outcome<std::vector<T>> {
  using Item = std::vector<T>;
  static constexpr auto items = Endpoint::Items::list;
  static json::Value body(const Item& all, std::string_view key) { return json::Object{{key, json::write(all)}}; }
};

template <class T>
struct Outcome<Page<T>> {
  using Item = std::vector<T>;
  static constexpr auto items = Endpoint::Items::page;
  static json::Value body(const Page<T>& page, std::string_view key) {
    return json::Object{{key, json::write(page.items)}, {"next", cursor_text(page.next())}};
  }
};

/// Endpoints that share the start of their paths and a way of finding their tenant.
struct Scope {
  std::vector<Endpoint>& endpoints;
  std::string path;
  std::optional<RouteGroup::Into> into;
  std::size_t max_body_bytes = mib;
  bool admits_agents = false;

  /// What it gives is valid until the next is added.
  Endpoint& add(Operation operation, auto function, Route::Mode mode = plain) const {
    Endpoint& endpoint = declare(std::move(operation), mode);
    bind(endpoint, std::function(std::move(function)));
    return endpoint;
  }

  /// For a route that other code serves.
  template <class Result, class Body = void>
  void describe(Operation operation) const {
    Endpoint& endpoint = declare(std::move(operation), plain);
    if constexpr (!std::is_void_v<Result>) endpoint.result = json::schema_of<Result>;
    if constexpr (!std::is_void_v<Body>) endpoint.body = json::schema_of<Body>;
  }

  Scope for_agents_too() const { return {endpoints, path, into, max_body_bytes, true}; }

 private:
  Endpoint& declare(Operation operation, Route::Mode mode) const;

  template <class Returned, class... Taken>
  void bind(Endpoint& endpoint, std::function<Returned(Taken...)> function) const {
    (describe_argument<std::remove_cvref_t<Taken>>(endpoint), ...);
    describe_result(endpoint, std::type_identity<Returned>());
    endpoint.answer = [function = std::move(function), list = endpoint.operation.list,
                       first = into == RouteGroup::Into::tenant_in_path ? 1UZ : 0UZ](Call& call) {
      Arguments from{call, first};
      return invoke(function, from, list);
    };
  }

  template <class T>
  static void describe_argument(Endpoint& endpoint) {
    if constexpr (requires { Argument<T>::describe(endpoint); }) Argument<T>::describe(endpoint);
  }

  template <class T>
  static void describe_result(Endpoint& endpoint, std::type_identity<Described<T>>) {
    endpoint.result = json::schema_of<T>;
  }

  template <class T>
  static void describe_result(Endpoint& endpoint, std::type_identity<Result<T>>) {
    if constexpr (std::is_void_v<T>) {
      endpoint.operation.empty_status = 204;
    } else {
      endpoint.result = json::schema_of<typename Outcome<T>::Item>;
      endpoint.items = Outcome<T>::items;
    }
  }

  /// Reads one more argument at each level.
  template <class Returned, class... Taken>
  static Answer invoke(const std::function<Returned(Taken...)>& function, Arguments& from, std::string_view list,
                       auto&... ready) {
    if constexpr (sizeof...(ready) < sizeof...(Taken)) {
      using Next = std::remove_cvref_t<std::tuple_element_t<sizeof...(ready), std::tuple<Taken...>>>;
      CARBON_ASSIGN(auto next, Argument<Next>::of(from));
      return invoke(function, from, list, ready..., next);
    } else if constexpr (std::derived_from<Returned, Answer>) {
      return function(ready...);
    } else if constexpr (std::same_as<Returned, Result<void>>) {
      return no_content(function(ready...));
    } else {
      CARBON_ASSIGN(const auto value, function(ready...));
      return http::json_response(json::serialize(Outcome<typename Returned::value_type>::body(value, list)));
    }
  }
};

// What several endpoints read.

/// As in `10s`.
struct Wait {
  static constexpr std::string_view pattern = "^[0-9]+s$";
  Wait(std::int64_t count = 0) : seconds(count) {}
  static Result<Wait> from_text(std::string_view text);
  std::string text() const { return fmt::format("{}s", seconds.count()); }
  std::chrono::seconds seconds;
};

struct Waiting {
  Wait wait_timeout;
  static About about() {
    return {.defaults = "wait_timeout", .notes = {{"wait_timeout", "How long to wait, from 0s to 50s"}}};
  }
};

/// A namespace in a URL.
struct Levels {
  Levels(catalog::Path levels = {}) : path(std::move(levels)) {}
  static Result<Levels> from_text(std::string_view text) { return split_namespace(text); }
  std::string text() const;
  catalog::Path path;
};

struct InNamespace {
  Levels space;
  static About about() {
    return {.defaults = "namespace", .notes = {{"namespace", "Only in and below this one; levels are joined by %1F"}}};
  }
};

struct OfTable {
  std::optional<tenancy::TableId> table;
  std::optional<ObjectId> id() const {
    return table.transform([](tenancy::TableId named) { return named.id; });
  }
  static About about() { return {.notes = {{"table", "A table's id"}}}; }
};

struct Limit {
  std::size_t limit = 1000;
  static About about() {
    return {.defaults = "limit", .ranges = {{"limit", 1, 10'000}}, .notes = {{"limit", "The most items on a page"}}};
  }
};

/// It has no default, since a forgotten field must not mean the whole tenant.
struct OnObject {
  catalog::ObjectName on;
};

struct DryRun {
  bool dry_run = false;
  static About about() { return {.defaults = "dry_run"}; }
};

}  // namespace carbon::api::admin
