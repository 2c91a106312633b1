#include "server/config_file.h"

#include <toml++/toml.h>

#include <map>
#include <ranges>

#include "base/files.h"

namespace carbon::server {
namespace {

Result<void> add_value(ConfigEntry& entry, const toml::node& node) {
  if (const auto* text = node.as_string()) {
    entry.values.push_back(text->get());
  } else if (const auto* number = node.as_integer()) {
    entry.values.push_back(std::to_string(number->get()));
  } else if (const auto* array = node.as_array()) {
    for (const toml::node& item : *array) CARBON_TRY(add_value(entry, item));
  } else if (node.is_table()) {
    return bad_request("{}: settings stand at the top of the file, not in a section [{}]", entry.origin, entry.key);
  } else {
    return bad_request("{}: {} must be a string or a whole number", entry.origin, entry.key);
  }
  return {};
}

}  // namespace

Result<std::vector<ConfigEntry>> read_config_file(const std::filesystem::path& file) {
  CARBON_ASSIGN(const std::string text, read_text_file(file));
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    return bad_request("{}:{}: {}", file.native(), error.source().begin.line, error.description());
  }
  std::multimap<toml::source_index, ConfigEntry> by_line;
  for (const auto& [key, node] : table) {
    const toml::source_index line = node.source().begin.line;
    ConfigEntry entry{.key = std::string(key.str()), .origin = fmt::format("{}:{}", file.native(), line)};
    CARBON_TRY(add_value(entry, node));
    by_line.emplace(line, std::move(entry));
  }
  return by_line | std::views::values | std::ranges::to<std::vector>();
}

}  // namespace carbon::server
