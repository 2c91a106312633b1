
#include "iceberg/json_writer.h"

namespace carbon::iceberg {

void JsonWriter::separate() {
  if (text_.empty()) return;
  const char last = text_.back();
  if (last != '{' && last != '[' && last != ':') text_ += ',';
}

void JsonWriter::raw(std::string_view text) {
  separate();
  text_ += text;
}

void JsonWriter::quoted(std::string_view text) {
  separate();
  json::append_quoted(text_, text);
}

void JsonWriter::key(std::string_view name) {
  quoted(name);
  text_ += ':';
}

void JsonWriter::flag(std::string_view name, bool value) {
  key(name);
  raw(value ? "true" : "false");
}

void JsonWriter::end_object(const UnknownFields& unknown) {
  if (!unknown.members.empty()) raw(unknown.members);
  text_ += '}';
}

void write(JsonWriter& out, std::int64_t number) {
  const fmt::format_int digits(number);
  out.raw({digits.data(), digits.size()});
}

void write(JsonWriter& out, std::string_view text) { out.quoted(text); }

void write(JsonWriter& out, const Properties& properties) {
  out.begin_object();
  for (const auto& [key, value] : properties) out.field(key, value);
  out.end_object();
}

}  // namespace carbon::iceberg
