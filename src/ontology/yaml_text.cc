#include "ontology/yaml_text.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <sstream>

#include "base/text.h"

namespace carbon::ontology {
namespace {

/// At a stray comma yaml-cpp finds one empty document after another, for ever. So they are counted before they are
/// loaded.
struct DocumentCounter final : YAML::EventHandler {
  void OnDocumentStart(const YAML::Mark& mark) override {
    constexpr int most = 10;
    if (++count > most) throw YAML::ParserException(mark, "a stray comma, or too many documents");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

  int count = 0;
};

std::vector<YAML::Node> documents_in(std::string text) {
  if (!text.contains('\n')) std::ranges::replace(text, '\r', '\n');
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  DocumentCounter counter;
  while (parser.HandleNextDocument(counter)) {
  }
  return YAML::LoadAll(text);
}

/// What pasting leaves in a file, and the parser does not name.
std::string_view hint_for(std::string_view text) {
  if (text.contains("\n\t")) return ". Indent with spaces, not tabs";
  if (text.contains("\u00a0")) return ". The file has a no-break space";
  return text.contains("```") ? ". Leave out the lines with ```" : "";
}

}  // namespace

Result<void> with_yaml(const std::string& text, const std::string& file, std::string_view key,
                       const std::function<void(const YAML::Node&)>& read) {
  try {
    std::vector<YAML::Node> documents = documents_in(text);
    std::erase_if(documents, [](const YAML::Node& each) { return each.IsNull(); });
    if (documents.size() != 1) return bad_request("{}:1: It must hold one YAML document, with the key {}", file, key);
    read(documents.front());
    return {};
  } catch (const YAML::Exception& failure) {
    return bad_request("{}:{}: This is not YAML: {}{}", file, failure.mark.line + 1, printable(failure.msg),
                       hint_for(text));
  }
}

}  // namespace carbon::ontology
