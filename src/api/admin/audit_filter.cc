#include "api/admin/audit_filter.h"

#include <algorithm>

#include "base/text.h"

namespace carbon::api::admin {
namespace {

std::string_view text_of(const json::Value& record, std::string_view field) {
  const json::Value& value = record.at(field);
  return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}

/// A tenant's own principal goes by its name too.
bool is_named(std::string_view client_id, std::string_view name) {
  return client_id == name || (!client_id.contains(':') && client_id.substr(client_id.find('.') + 1) == name);
}

}  // namespace

Result<TimePrefix> TimePrefix::from_text(std::string_view typed) {
  constexpr std::string_view shape = "0000-00-00T00:00:00.000";
  constexpr std::array<std::size_t, 4> lengths{10, 16, 19, 23};
  std::string time(without_trailing(to_upper(typed), 'Z'));
  const auto fits = [](char c, char place) { return place == '0' ? c >= '0' && c <= '9' : c == place; };
  if (!std::ranges::contains(lengths, time.size()) || !std::ranges::equal(time, shape.substr(0, time.size()), fits))
    return bad_request(
        "since and until must be a day or a time in UTC, as in 2030-01-31 or 2030-01-31T23:59:59Z, not \"{}\"", typed);
  return time;
}

AuditFilter::AuditFilter(const AuditQuery& query, json::Object wanted)
    : wanted_(std::move(wanted)), since_(query.since.prefix), until_(query.until.prefix) {
  if (query.principal) wanted_["principal"] = *query.principal;
  if (query.operation_id) wanted_["operation_id"] = *query.operation_id;
}

bool AuditFilter::admits(const json::Value& record) const {
  const auto has = [&](const auto& wanted) {
    const std::string_view field = wanted.key();
    const std::string_view found = text_of(record, field);
    if (const json::Array* any = wanted.value().if_array()) return std::ranges::contains(*any, record.at(field));
    const std::string_view value = wanted.value().as_string();
    if (field == "principal") return is_named(found, value) || is_named(text_of(record, "acting_for"), value);
    if (field != "type" && field != "action") return found == value;
    return std::ranges::any_of(split(value, ','), [&](std::string_view one) {
      return one.ends_with('.') ? found.starts_with(one) : found == one;
    });
  };
  return std::ranges::all_of(wanted_, has) && !is_too_old(record) && !is_too_new(record);
}

bool AuditFilter::is_too_old(const json::Value& record) const { return text_of(record, "time") < since_; }

bool AuditFilter::is_too_new(const json::Value& record) const {
  return text_of(record, "time").substr(0, until_.size()) > until_;
}

}  // namespace carbon::api::admin
