#include "cli/output.h"

#include <unistd.h>

#include "base/text.h"

namespace carbon::cli {
namespace {

using Lines = std::vector<std::vector<std::string>>;

void add_fields(Lines& lines, const json::Object& object, const std::string& prefix) {
  for (const auto& field : object) {
    const std::string name = prefix + std::string(field.key());
    if (const json::Object* inner = field.value().if_object(); inner != nullptr && !inner->empty()) {
      add_fields(lines, *inner, name + '.');
    } else {
      lines.push_back({name, plain_text(field.value())});
    }
  }
}

void print_json(const json::Value& value) { fmt::print("{}\n", value.is_null() ? "{}" : json::serialize(value)); }

}  // namespace

std::string plain_text(const json::Value& value) {
  if (value.is_string()) return std::string(value.get_string());
  if (value.is_null() || value == json::Array() || value == json::Object()) return "-";
  if (!value.is_array()) return json::serialize(value);
  std::vector<std::string> items;
  for (const json::Value& item : value.get_array()) items.push_back(plain_text(item));
  return join(items, ", ");
}

std::string text_at(const json::Value& object, std::string_view key) {
  const auto value = object.try_at_pointer(fmt::format("/{}", key));
  return value ? plain_text(*value) : "-";
}

std::string tier_text(const json::Value& tier) {
  if (tier.is_null()) return "-";
  return text_at(tier, "claim") + (tier.at("verified").as_bool() ? ", verified" : ", unverified");
}

Column::Column(const char* key)
    : heading(to_upper(split(key, '/').back())), cell([key](const json::Value& row) { return text_at(row, key); }) {}

void print_rows(const std::vector<std::string>& names, const json::Array& rows) {
  std::vector<std::vector<std::string>> lines{names};
  for (const json::Value& row : rows) {
    std::vector<std::string>& line = lines.emplace_back();
    for (const json::Value& cell : row.as_array()) line.push_back(cell.is_null() ? "NULL" : plain_text(cell));
  }
  print_columns(lines);
  if (rows.empty()) print_line("(no rows)");
}

void print_line(std::string_view text) { fmt::print("{}\n", printable(text)); }

void print_failure(const Error& error) {
  std::fflush(stdout);
  std::string_view start = "carbon: ";
  for (const std::string_view line : split(trim(error.message), '\n')) {
    fmt::print(stderr, "{}{}\n", std::exchange(start, "  "), printable(line));
  }
}

void print_columns(const Lines& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(printable(row[i])));
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      line += cell + std::string(widths[i] + 2 - display_width(cell), ' ');
    }
    print_line(without_trailing(line, ' '));
  }
}

Result<void> Output::table(const Result<json::Array>& rows, const std::vector<Column>& columns) const {
  if (!rows || as_json) return rows.transform(print_json);
  Lines lines(1);
  for (const Column& column : columns) lines.front().push_back(column.heading);
  for (const json::Value& row : *rows) {
    lines.emplace_back();
    for (const Column& column : columns) lines.back().push_back(column.cell(row));
  }
  print_columns(lines);
  return {};
}

Result<void> Output::record(const Result<json::Value>& answer) const {
  if (!answer || as_json) return answer.transform(print_json);
  Lines lines;
  add_fields(lines, answer->as_object(), "");
  print_columns(lines);
  return {};
}

Result<void> Output::done(const Result<json::Value>& answer, std::string_view sentence) const {
  if (!answer || as_json) return answer.transform(print_json);
  print_line(sentence);
  return {};
}

}  // namespace carbon::cli
