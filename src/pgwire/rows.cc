#include "pgwire/rows.h"

#include "pgwire/fields.h"

namespace carbon::pgwire {
namespace {

using Style = CopyFormat::Style;

constexpr std::size_t message_head_bytes = 5;

}  // namespace

RowWriter::RowWriter(Replies& replies, std::span<const sql::PgColumn> columns, const Formats& formats,
                     const CopyFormat* copy, TextWriter texts)
    : replies_(replies),
      columns_(columns),
      formats_(formats),
      copy_(copy),
      texts_(std::move(texts)),
      is_all_binary_(copy != nullptr
                         ? copy->style == Style::binary
                         : !formats.are_binary.empty() && !std::ranges::contains(formats.are_binary, false)) {}

void RowWriter::begin() {
  if (copy_ == nullptr) return;
  std::size_t start = replies_.begin('H');
  replies_.append(static_cast<std::int8_t>(is_all_binary_));
  replies_.append(static_cast<std::int16_t>(columns_.size()));
  for (std::size_t place = 0; place < columns_.size(); ++place)
    replies_.append(static_cast<std::int16_t>(is_all_binary_));
  replies_.end(start);
  // Its signature, no flags and no extension. Drivers expect them in one message with the first row.
  if (is_all_binary_) first_bytes_ = std::string("PGCOPY\n\xFF\r\n") + std::string(9, '\0');
  if (is_all_binary_ || !copy_->has_header) return;
  start = replies_.begin('d');
  for (const sql::PgColumn& column : columns_) {
    if (&column != columns_.data()) replies_.bytes += copy_->delimiter;
    add_field(column.name);
  }
  replies_.bytes += '\n';
  replies_.end(start);
}

bool RowWriter::add(std::string_view row) {
  const std::size_t start = replies_.begin(copy_ != nullptr ? 'd' : 'D');
  const std::string_view values = row.substr(message_head_bytes);
  if (is_all_binary_) {
    replies_.bytes.append(first_bytes_).append(values);
    first_bytes_.clear();
  } else if (!(copy_ != nullptr ? add_line(values) : add_data_row(values))) {
    replies_.bytes.resize(start - 1);
    return false;
  }
  replies_.end(start);
  return true;
}

void RowWriter::end() {
  if (copy_ == nullptr) return;
  if (is_all_binary_) {
    const std::size_t start = replies_.begin('d');
    replies_.bytes.append(first_bytes_).append("\xFF\xFF");
    replies_.end(start);
  }
  replies_.add('c');
}

bool RowWriter::add_data_row(std::string_view values) {
  Fields fields(values);
  std::string& out = replies_.bytes;
  out += fields.take(2);
  for (std::size_t place = 0; place < columns_.size(); ++place) {
    const std::optional<std::string_view> value = fields.value();
    const std::size_t start = out.size();
    replies_.append<std::int32_t>(-1);
    if (!value) continue;
    if (formats_.is_binary(place)) {
      out += *value;
    } else if (!texts_.append(out, columns_[place].type, *value)) {
      return false;
    }
    sql::patch_length(out, start);
  }
  return fields.is_whole();
}

bool RowWriter::add_line(std::string_view values) {
  Fields fields(values.substr(2));
  for (const sql::PgColumn& column : columns_) {
    if (&column != columns_.data()) replies_.bytes += copy_->delimiter;
    const std::optional<std::string_view> value = fields.value();
    field_.clear();
    if (value && !texts_.append(field_, column.type, *value)) return false;
    value ? add_field(field_) : void(replies_.bytes += copy_->null);
  }
  replies_.bytes += '\n';
  return fields.is_whole();
}

void RowWriter::add_field(std::string_view text) {
  std::string& out = replies_.bytes;
  if (copy_->style == Style::text) {
    for (const char c : text) {
      const bool has_letter = c >= '\b' && c <= '\r';
      if (has_letter || c == '\\' || c == copy_->delimiter) out += '\\';
      out += has_letter ? std::string_view("btnvfr")[static_cast<std::size_t>(c - '\b')] : c;
    }
    return;
  }
  const auto is_special = [&](char c) { return c == copy_->delimiter || c == copy_->quote || c == '\n' || c == '\r'; };
  if (!copy_->quotes_all && text != copy_->null && text != "\\." && std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += copy_->quote;
  for (const char c : text) out.append(c == copy_->quote ? 2 : 1, c);
  out += copy_->quote;
}

}  // namespace carbon::pgwire
