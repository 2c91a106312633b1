#pragma once

#include "documents/document.h"
#include "documents/wiring.h"
#include "lineage/graph.h"

/// Documents as a caller may see them.
namespace carbon::documents {

struct Summary {
  std::string id;
  std::string name;
  json::Nullable<std::int64_t> published_version;
  json::Nullable<std::int64_t> latest_version;
  bool may_share = false;
  std::string updated_by;
  json::Time updated_at;
  json::Nullable<json::Time> expires_at;

  static json::About about() {
    return {.notes = {{"latest_version", "The draft, unless it is the published one. Null for one who may only read"},
                      {"expires_at", "While it is in the trash"}}};
  }
};

struct ListedDocument {
  Summary summary;
  std::string description;

  static json::About about() { return {.name = "DocumentSummary", .flat = "summary"}; }
};

struct ShownDocument {
  Summary summary;
  std::int64_t version = 0;
  Content content;
  std::map<std::string, Wiring> wiring;

  static json::About about() {
    return {.name = "Document",
            .flat = "summary content",
            .notes = {{"version", "The one that this shows"}, {"wiring", "What each cell reads"}}};
  }
};

struct ShownVersion {
  std::int64_t version = 0;
  std::string author;
  json::Time time;
  bool published = false;

  static json::About about() { return {.name = "DocumentVersion"}; }
};

ShownDocument shown(const catalog::View& view, const Document& document, const Version& version);

/// In order of name.
Result<std::vector<ListedDocument>> list_documents(const catalog::View& view, InTrash in_trash);
/// Newest first. It needs DOCUMENT_WRITE.
Result<std::vector<ShownVersion>> list_versions(const catalog::View& view, ObjectId id);

/// Adds the documents that read the nodes of a walk downstream, as far as it may go.
void add_readers(const catalog::View& view, lineage::Graph& graph, std::int64_t depth);

}  // namespace carbon::documents
