#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace carbon {

struct Parameter {
  enum class Takes : std::uint8_t { one, one_required, many, nothing };

  std::string name;  ///< `--flag`, or `NAME` for a positional one
  std::string help;
  Takes takes = Takes::one;
};

/// What was typed on a command line, by parameter name.
class Arguments {
 public:
  std::optional<std::string> find(const std::string& name) const {
    const std::vector<std::string> values = all(name);
    return values.empty() ? std::nullopt : std::optional(values.back());
  }
  /// For a required parameter.
  std::string get(const std::string& name) const { return find(name).value_or(""); }
  bool has(const std::string& name) const { return !all(name).empty(); }
  std::vector<std::string> all(const std::string& name) const {
    const auto found = values_.find(name);
    return found != values_.end() ? found->second : std::vector<std::string>();
  }

  void set(const std::string& name, std::vector<std::string> values) { values_[name] = std::move(values); }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace carbon
