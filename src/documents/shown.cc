#include "documents/shown.h"

#include "base/text.h"
#include "sql/engines.h"

namespace carbon::documents {
namespace {

Summary summary_of(const catalog::View& view, const Document& document) {
  const bool may_write = holds(view, document.id, access::Privilege::document_write);
  return {document.id_text(),
          document.name,
          document.published,
          may_write ? std::optional(document.latest) : std::nullopt,
          holds(view, document.id, access::Privilege::catalog_manage_access),
          document.updated_by,
          document.updated_ms,
          document.expires_ms};
}

/// One in the trash is only for those who could bring it back.
std::vector<DocumentPtr> seen_by(const catalog::View& view, InTrash in_trash) {
  std::vector<DocumentPtr> documents = all_documents().all_in(view.state(), {});
  std::erase_if(documents, [&](const DocumentPtr& each) {
    using enum access::Privilege;
    return each->is_dropped() != (in_trash == InTrash::yes) ||
           !holds(view, each->id, each->is_dropped() || !each->published ? document_write : document_read);
  });
  std::ranges::sort(documents, {}, &Document::name);
  return documents;
}

bool reads(const Document& document, const lineage::Graph::Node& node) {
  catalog::Path name = node.name.space;
  name.push_back(node.name.leaf);
  return std::ranges::any_of(document.reads, [&](const catalog::Path& typed) {
    return typed.back() == node.id || (!node.dropped && std::ranges::equal(typed, name, equal_ignoring_case));
  });
}

}  // namespace

ShownDocument shown(const catalog::View& view, const Document& document, const Version& version) {
  const sql::Engine* engine = sql::engine_for(view.context().tenant()).value_or(&sql::embedded_engine());
  return {summary_of(view, document), version.number, version.content, wiring_of(version.content, engine->dialect)};
}

Result<std::vector<ListedDocument>> list_documents(const catalog::View& view, InTrash in_trash) {
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  std::vector<ListedDocument> listed;
  for (const DocumentPtr& each : seen_by(view, in_trash))
    listed.push_back({summary_of(view, *each), view.state().labels(each->id)->description});
  return listed;
}

Result<std::vector<ShownVersion>> list_versions(const catalog::View& view, ObjectId id) {
  CARBON_ASSIGN(const DocumentPtr document, find_document(view, id, access::Privilege::document_write));
  const database::Statement select{
      "SELECT number, author, time_ms FROM document_versions WHERE tenant_id = $1 AND document_id = $2"
      " ORDER BY number DESC",
      {view.context().tenant().id, id}};
  CARBON_ASSIGN(const database::Rows rows, view.context().catalog().database.read(select));
  std::vector<ShownVersion> versions;
  for (const database::Row& row : rows)
    versions.push_back({row[0].integer(), row[1].text(), row[2].integer(), row[0].integer() == document->published});
  return versions;
}

void add_readers(const catalog::View& view, lineage::Graph& graph, std::int64_t depth) {
  const std::vector<lineage::Graph::Node> tables = graph.nodes;
  for (const DocumentPtr& document : seen_by(view, InTrash::no)) {
    std::int64_t nearest = depth;
    for (const lineage::Graph::Node& table : tables) {
      if (table.depth >= depth || !reads(*document, table)) continue;
      nearest = std::min(nearest, table.depth);
      graph.edges.push_back({.source = table.id,
                             .target = document->id_text(),
                             .known_by = "document",
                             .principal = document->updated_by,
                             .time = document->updated_ms});
    }
    if (nearest < depth) graph.nodes.push_back({document->id_text(), "document", {{}, document->name}, nearest + 1});
  }
}

}  // namespace carbon::documents
