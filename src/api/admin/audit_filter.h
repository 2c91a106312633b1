#pragma once

#include "api/admin/endpoint.h"

namespace carbon::api::admin {

/// The start of a time's text, in UTC.
struct TimePrefix {
  TimePrefix(std::string start = {}) : prefix(std::move(start)) {}
  static Result<TimePrefix> from_text(std::string_view typed);
  std::string text() const { return prefix; }
  std::string prefix;
};

/// What both logs can be asked.
struct AuditQuery {
  OneOf<"asc desc"> order = "asc";
  TimePrefix since;
  TimePrefix until;
  std::optional<std::string> principal;
  std::optional<std::string> operation_id;
  std::optional<std::string> object;

  static About about() {
    return {.defaults = "order since until",
            .notes = {
                {"order", "With `desc` the newest come first, and `after` gives those with a lower `seq`"},
                {"since",
                 "From this day or time in UTC. With any filter, a page may be short or empty and still have a `next`"},
                {"until", "Up to and including this day or time in UTC"},
                {"principal", "Only those of this client id, or of one who acted for it"},
                {"operation_id", "Only those of this operation"},
                {"object", "Only those about whatever has, or once had, this dotted name or this id"}}};
  }
};

/// Chooses among ledger entries or access events, in the form that the API shows them.
class AuditFilter {
 public:
  /// A record must have each value of `wanted`, or one of a list. `type` and `action` can have several with commas
  /// between them, each of which with a final dot takes all that start so.
  AuditFilter(const AuditQuery& query, json::Object wanted);

  bool is_empty() const { return wanted_.empty() && since_.empty() && until_.empty(); }
  bool admits(const json::Value& record) const;
  bool is_too_old(const json::Value& record) const;
  bool is_too_new(const json::Value& record) const;

 private:
  json::Object wanted_;
  std::string since_;
  std::string until_;
};

}  // namespace carbon::api::admin
