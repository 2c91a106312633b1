#include "api/s3/xml.h"

#include <pugixml.hpp>

#include <charconv>

#include "api/s3/conditions.h"
#include "base/text.h"

namespace carbon::api::s3 {
namespace {

constexpr std::size_t max_deleted_keys = 1000;

/// pugixml's strings end at a NUL, so one inside a key would turn it into another, shorter key. A number beyond Unicode
/// may wrap round to a NUL.
bool may_hold_nul(std::string_view body) {
  for (std::size_t at = body.find("&#"); at != std::string_view::npos; at = body.find("&#", at + 1)) {
    const bool hex = body.substr(at).starts_with("&#x");
    const std::string_view digits = body.substr(at + (hex ? 3 : 2));
    std::uint32_t code = 0;
    const std::errc error = std::from_chars(digits.begin(), digits.end(), code, hex ? 16 : 10).ec;
    if (error != std::errc::invalid_argument && (code == 0 || code > 0x10FFFF)) return true;
  }
  return body.contains('\0');
}

/// pugixml does not recurse, expands no declared entity and fetches nothing, so the body's size bounds the work.
Outcome<pugi::xml_node> load(pugi::xml_document& document, std::string_view body, std::string_view root) {
  if (may_hold_nul(body)) return malformed_xml("The body holds a character that XML does not allow");
  const pugi::xml_parse_result parsed = document.load_buffer(
      body.data(), body.size(), pugi::parse_default | pugi::parse_ws_pcdata_single, pugi::encoding_utf8);
  if (!parsed) return malformed_xml("The body is not XML: {} at byte {}", parsed.description(), parsed.offset);
  if (document.document_element().name() != root) return malformed_xml("The body must be a {} element", root);
  return document.document_element();
}

Outcome<std::string_view> text_of(pugi::xml_node parent, const char* name) {
  const pugi::xml_node text = parent.child(name).first_child();
  if (text.empty() || text.type() == pugi::node_element || !text.next_sibling().empty()) {
    return malformed_xml("Each {} needs a {} of plain text", parent.name(), name);
  }
  return text.value();
}

}  // namespace

XmlWriter::XmlWriter(std::string_view root)
    // boto3 does not recognize an error that has a namespace.
    : text_(fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{}{}>", root,
                        root == "Error" ? "" : R"( xmlns="http://s3.amazonaws.com/doc/2006-03-01/")")),
      open_{root} {}

XmlWriter& XmlWriter::open(std::string_view name) {
  text_.append("<").append(name).append(">");
  open_.push_back(name);
  return *this;
}

XmlWriter& XmlWriter::close() {
  text_.append("</").append(open_.back()).append(">");
  open_.pop_back();
  return *this;
}

XmlWriter& XmlWriter::add(std::string_view name, std::string_view text) {
  open(name);
  for (const char c : printable(text)) {
    switch (c) {
      case '&': text_ += "&amp;"; break;
      case '<': text_ += "&lt;"; break;
      case '>': text_ += "&gt;"; break;
      case '"': text_ += "&quot;"; break;
      default: text_ += c;
    }
  }
  return close();
}

http::Response XmlWriter::finish(int status) {
  while (!open_.empty()) close();
  return {.status = status, .headers = "Content-Type: application/xml\r\n", .body = std::move(text_)};
}

Outcome<DeleteList> parse_delete_list(std::string_view body) {
  pugi::xml_document document;
  CARBON_S3_ASSIGN(const pugi::xml_node root, load(document, body, "Delete"));
  DeleteList list{.quiet = parse_boolean(trim(root.child_value("Quiet"))).value_or(false)};
  for (const pugi::xml_node object : root.children("Object")) {
    if (list.keys.size() == max_deleted_keys) return malformed_xml("At most {} keys may be given", max_deleted_keys);
    CARBON_S3_ASSIGN(const std::string_view key, text_of(object, "Key"));
    if (object.first_child() != object.last_child()) {
      return not_implemented("The built-in store deletes by key only, with no version or condition");
    }
    list.keys.emplace_back(key);
  }
  if (list.keys.empty()) return malformed_xml("The body names no key");
  return list;
}

Outcome<std::vector<storage::Part>> parse_part_list(std::string_view body) {
  pugi::xml_document document;
  CARBON_S3_ASSIGN(const pugi::xml_node root, load(document, body, "CompleteMultipartUpload"));
  std::vector<storage::Part> parts;
  for (const pugi::xml_node part : root.children("Part")) {
    CARBON_S3_ASSIGN(const std::string_view digits, text_of(part, "PartNumber"));
    CARBON_S3_ASSIGN(const int number, parse_part_number(trim(digits)));
    CARBON_S3_ASSIGN(const std::string_view etag, text_of(part, "ETag"));
    if (!parts.empty() && number <= parts.back().number) return invalid_part_order("The parts' numbers must ascend");
    parts.push_back({.number = number, .etag = std::string(unquote_etag(etag))});
  }
  if (parts.empty()) return malformed_xml("The body names no part");
  return parts;
}

Outcome<int> parse_part_number(std::string_view text) {
  constexpr int max_parts = storage::MultipartUploads::max_parts;
  const std::int64_t number = parse_integer(text).value_or(0);
  if (number < 1 || number > max_parts) return invalid_argument("A part's number must be from 1 to {}", max_parts);
  return static_cast<int>(number);
}

}  // namespace carbon::api::s3
