#include "iceberg/json_reader.h"

#include <algorithm>

#include "base/text.h"

namespace carbon::iceberg {

JsonReader::JsonReader(const json::Value& value, std::string_view what) : object_(value.if_object()) {
  if (Result<json::Fields> fields = json::Fields::of(value, what)) {
    fields_ = *fields;
    known_.reserve(16);
  } else {
    error_ = std::move(fields).error();
  }
}

void JsonReader::note(std::string_view key) {
  if (known_.empty() || known_.back() != key) known_.push_back(key);
}

template <class T>
T JsonReader::required(std::string_view key) {
  note(key);
  return fields_ ? take(fields_->required<T>(key)) : T{};
}

bool JsonReader::has(std::string_view key) {
  note(key);
  return fields_ && fields_->find(key) != nullptr;
}

bool JsonReader::choice(std::string_view key, std::string_view first, std::string_view second) {
  const auto word = required<std::string>(key);
  if (equal_ignoring_case(word, second)) return true;
  if (!equal_ignoring_case(word, first)) {
    fail(bad_request(R"(Field "{}" must be {} or {}, not "{}")", key, first, second, word));
  }
  return false;
}

void JsonReader::ignore(std::initializer_list<std::string_view> keys) { known_.insert(known_.end(), keys); }

Result<void> JsonReader::status() const {
  if (error_) return Failure(*error_);
  return {};
}

UnknownFields JsonReader::rest() const {
  UnknownFields unknown;
  if (error_) return unknown;
  for (const auto& member : *object_) {
    if (std::ranges::contains(known_, std::string_view(member.key()))) continue;
    if (!unknown.members.empty()) unknown.members += ',';
    json::append_quoted(unknown.members, member.key());
    unknown.members += ':';
    unknown.members += json::serialize(member.value());
  }
  return unknown;
}

void JsonReader::fail(Failure failure) {
  if (!error_) error_ = std::move(failure).error();
  fields_.reset();
}

template bool JsonReader::required(std::string_view);
template std::int32_t JsonReader::required(std::string_view);
template std::int64_t JsonReader::required(std::string_view);
template std::string JsonReader::required(std::string_view);
template std::vector<std::int32_t> JsonReader::required(std::string_view);
template std::vector<std::int64_t> JsonReader::required(std::string_view);
template std::vector<std::string> JsonReader::required(std::string_view);
template Properties JsonReader::required(std::string_view);
template const json::Array* JsonReader::required(std::string_view);
template const json::Value* JsonReader::required(std::string_view);

}  // namespace carbon::iceberg
