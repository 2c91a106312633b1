#include "documents/document.h"

#include "auth/authentication.h"
#include "auth/object_name.h"
#include "base/text.h"
#include "database/columns.h"

namespace carbon::documents {
namespace {

using access::Privilege;

Result<void> expire(catalog::Catalog& catalog, const jobs::Lease& lease) {
  return catalog.states.change(lease.job.tenant, [&](catalog::Draft& draft) -> Result<void> {
    const DocumentPtr document = all_documents().find(draft.state(), ObjectId::parse(lease.job.key).value());
    if (!document || document->expires_ms.value_or(INT64_MAX) > draft.now_ms()) return {};
    all_documents().erase(draft, *document);
    draft.record(catalog::system_caller(), entry_about(*document, "expired"));
    return {};
  });
}

}  // namespace

std::string Document::id_text() const { return tenancy::table_id_text(id); }

const catalog::ObjectKind<Document>& all_documents() {
  static const catalog::ObjectKind<Document> kind({.name = catalog::document_kind_name,
                                                   .mapping = {"user_documents",
                                                               1,
                                                               {{"id", &Document::id},
                                                                {"name", &Document::name},
                                                                {"latest", &Document::latest},
                                                                {"published", &Document::published},
                                                                database::in_json("reads", &Document::reads),
                                                                {"creator_id", &Document::creator},
                                                                {"updated_by", &Document::updated_by},
                                                                {"updated_ms", &Document::updated_ms},
                                                                {"expires_ms", &Document::expires_ms}}},
                                                   .parent = &Document::parent,
                                                   .item_name = &Document::name,
                                                   .is_closed = true,
                                                   .is_dropped = &Document::is_dropped});
  return kind;
}

const database::Mapping<Version>& version_rows() {
  static const database::Mapping<Version> rows("document_versions", 2,
                                               {{"document_id", &Version::document},
                                                {"number", &Version::number},
                                                {"author", &Version::author},
                                                {"time_ms", &Version::time_ms},
                                                database::in_json("content", &Version::content)});
  return rows;
}

void add_documents(catalog::Catalog& catalog) {
  all_documents().add_to(catalog.registry);
  catalog.registry.add_table("document_versions", {{catalog::document_kind_name, "document_id"}});
  catalog.jobs.add({.name = "document-expiry",
                    .run = [&](jobs::Lease& lease) { return jobs::done(expire(catalog, lease)); },
                    .finders = {{"SELECT tenant_id, id AS job_key FROM user_documents WHERE expires_ms <= $1"}}});
}

bool holds(const catalog::View& view, ObjectId document, Privilege privilege) {
  const access::PrivilegeSet held = view.decide(view.state().target(document)).held;
  return held.has(privilege) || held.has(Privilege::catalog_manage_access);
}

Result<DocumentPtr> find_document(const catalog::View& view, ObjectId id, Privilege needed, InTrash in_trash) {
  DocumentPtr document = all_documents().find(view.state(), id);
  if (!document || document->is_dropped() != (in_trash == InTrash::yes))
    return not_found("There is no document {}", tenancy::table_id_text(id));
  const bool manages = holds(view, id, Privilege::catalog_manage_access);
  CARBON_TRY(
      view.find_registered(catalog::document_kind_name, id, manages ? Privilege::catalog_manage_access : needed));
  return document;
}

Result<Version> read_version(const catalog::View& view, const Document& document, std::optional<std::int64_t> number) {
  const std::int64_t wanted = number.value_or(document.published.value_or(document.latest));
  if (wanted != document.published && !holds(view, document.id, Privilege::document_write)) {
    return document.published ? gone("The document's published version is {}; open it again", *document.published)
                              : not_found("The document {} has not been published yet", document.name);
  }
  const catalog::Context& context = view.context();
  CARBON_ASSIGN(std::optional<Version> version,
                version_rows().read_one(context.catalog().database.read(
                    {version_rows().select_one, {context.tenant().id, document.id, wanted}})));
  if (!version) return not_found("The document has no version {}, or no longer keeps it", wanted);
  return *std::move(version);
}

ledger::Entry entry_about(const Document& document, std::string_view type, json::Object detail) {
  detail["document"] = document.name;
  return {.type = concat("document.", type), .object_id = document.id_text(), .detail = std::move(detail)};
}

}  // namespace carbon::documents
