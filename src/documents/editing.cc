#include "documents/editing.h"

#include "base/codec.h"
#include "base/text.h"
#include "documents/compose.h"
#include "documents/merge.h"
#include "sql/engines.h"

namespace carbon::documents {
namespace {

constexpr auto writing = access::Privilege::document_write;
constexpr int merge_tries = 10;

Result<void> take_name(const catalog::View& view, Document& document, std::string_view typed) {
  document.name = trim(typed);
  CARBON_TRY(catalog::check_name("document", document.name, view.context().limits()));
  const DocumentPtr holder = all_documents().named(view.state(), {}, document.name);
  if (holder && holder->id != document.id) return already_exists("There is a document {} already", document.name);
  return {};
}

/// It asks the database, so it comes before the change.
Result<std::set<catalog::Path>> reads_of(const catalog::View& view, const Content& content) {
  CARBON_ASSIGN(const sql::Engine* engine, sql::engine_for(view.context().tenant()));
  std::set<catalog::Path> reads = tables_named_in(content, engine->dialect);
  for (const ObjectId table : tables_asked_in(view, content)) reads.insert({tenancy::table_id_text(table)});
  return reads;
}

/// Lists, searches and lineage go by this version.
void stand_for(catalog::Change& change, Document& document, const Content& content, std::set<catalog::Path> reads) {
  document.reads = std::move(reads);
  // A search would show a draft's to readers.
  if (document.published) change.draft().put(document.id, catalog::Labels{.description = content.description});
}

void store(catalog::Change& change, Document& document, std::string_view event, json::Object detail = {}) {
  document.updated_by = change.context().caller().name;
  document.updated_ms = change.draft().now_ms();
  all_documents().put(change.draft(), document);
  change.record(entry_about(document, event, std::move(detail)));
}

Version add_version(catalog::Change& change, Document& document, const Content& content) {
  catalog::Draft& draft = change.draft();
  Version version{document.id, ++document.latest, change.context().caller().name, draft.now_ms(), content};
  draft.write(version_rows().store(draft.tenant(), version));
  draft.write(
      {"DELETE FROM document_versions WHERE tenant_id = $1 AND document_id = $2 AND number <= $3 AND number <> $4",
       {draft.tenant(), document.id, document.latest - kept_versions, document.published.value_or(0)}});
  return version;
}

Result<void> check_room(const catalog::View& view) {
  const std::vector<DocumentPtr> all = all_documents().all_in(view.state(), {});
  const auto own = std::ranges::count(all, view.context().caller().id(), &Document::creator);
  if (all.size() < max_tenant_documents && std::cmp_less(own, max_own_documents)) return {};
  return too_large("A tenant has at most {} documents, and one principal {}, with those in the trash",
                   max_tenant_documents, max_own_documents);
}

Result<void> grant_to_creator(catalog::Change& change, const Document& document) {
  const identity::Caller& caller = change.context().caller();
  if (!change.state().subject(caller.id())) {
    if (change.decide({}).held.has(access::Privilege::catalog_manage_access)) return {};
    return forbidden("Only a principal of the tenant can own a document, and {} is none by itself", caller.name);
  }
  for (const auto privilege : {writing, access::Privilege::catalog_manage_access})
    change.draft().put(access::Grant{GrantId::random(), caller.id(), privilege, document.id});
  return {};
}

/// Gives nothing if another version has been saved while it worked.
Result<std::optional<ShownDocument>> try_to_save(const catalog::View& view, ObjectId id, const Save& request) {
  CARBON_ASSIGN(const DocumentPtr seen, find_document(view, id, writing));
  CARBON_ASSIGN(const Version latest, read_version(view, *seen, seen->latest));
  Content content = request.content;
  if (request.version != latest.number) {
    if (!request.merge)
      return commit_failed("{} has saved version {} meanwhile, so nothing was saved", latest.author, latest.number);
    Result<Version> base = read_version(view, *seen, request.version);
    // Without the version that both began from, every difference is a clash.
    if (failed_with(base, ErrorKind::not_found) && request.version < latest.number) base = Version();
    CARBON_TRY(base);
    CARBON_ASSIGN(content, merged(base->content, content, latest.content, latest.author, Overrule{request.overrule}));
  }
  CARBON_ASSIGN(const std::set<catalog::Path> reads, reads_of(view, content));
  using Saved = std::optional<ShownDocument>;
  return view.context().change<Saved>([&](catalog::Change& change) -> Result<Saved> {
    CARBON_ASSIGN(const DocumentPtr found, find_document(change, id, writing));
    if (found->latest != latest.number) return std::nullopt;
    Document document = *found;
    const bool is_same = json::write(content) == json::write(latest.content);
    const Version version = is_same ? latest : add_version(change, document, content);
    if (is_same && (!request.publish || document.published == version.number)) return shown(change, document, version);
    if (!document.published) stand_for(change, document, content, reads);
    if (!is_same) store(change, document, "saved", {{"version", version.number}});
    if (request.publish) {
      document.published = version.number;
      stand_for(change, document, content, reads);
      store(change, document, "published", {{"version", version.number}});
    }
    return shown(change, document, version);
  });
}

}  // namespace

Result<ShownDocument> create_document(const catalog::Context& context, const NewDocument& request) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const std::set<catalog::Path> reads, reads_of(view, request.content));
  return context.change<ShownDocument>([&](catalog::Change& change) -> Result<ShownDocument> {
    Document document{.creator = context.caller().id()};
    CARBON_TRY(take_name(change, document, request.name));
    CARBON_TRY(check_room(change));
    const Version version = add_version(change, document, request.content);
    if (request.publish) document.published = version.number;
    stand_for(change, document, request.content, reads);
    CARBON_TRY(grant_to_creator(change, document));
    store(change, document, "created", {{"published", request.publish}});
    return shown(change, document, version);
  });
}

Result<ShownDocument> save_document(const catalog::Context& context, ObjectId id, const Save& request) {
  for (int tries = 0; tries < merge_tries; ++tries) {
    CARBON_ASSIGN(const catalog::View view, context.view());
    CARBON_ASSIGN(std::optional<ShownDocument> saved, try_to_save(view, id, request));
    if (saved) return *std::move(saved);
    CARBON_TRY(context.catalog().states.latest(context.tenant().id));
  }
  return commit_failed("Others saved too often meanwhile, so nothing was saved; try again");
}

Result<ShownDocument> publish_document(const catalog::Context& context, ObjectId id, std::int64_t version) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const DocumentPtr seen, find_document(view, id, writing));
  CARBON_ASSIGN(const Version wanted, read_version(view, *seen, version));
  CARBON_ASSIGN(const std::set<catalog::Path> reads, reads_of(view, wanted.content));
  return context.change<ShownDocument>([&](catalog::Change& change) -> Result<ShownDocument> {
    CARBON_ASSIGN(const DocumentPtr found, find_document(change, id, writing));
    Document document = *found;
    if (document.published == version) return shown(change, document, wanted);
    // A save may have pushed it out since it was read.
    change.draft().write(version_rows().store(context.tenant().id, wanted));
    document.published = version;
    stand_for(change, document, wanted.content, reads);
    store(change, document, "published", {{"version", version}});
    return shown(change, document, wanted);
  });
}

Result<ShownDocument> restore_version(const catalog::Context& context, ObjectId id, std::int64_t version) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const DocumentPtr document, find_document(view, id, writing));
  CARBON_ASSIGN(const Version old, read_version(view, *document, version));
  return save_document(context, id, {document->latest, old.content});
}

Result<void> rename_document(const catalog::Context& context, ObjectId id, const std::string& name) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const DocumentPtr found, find_document(change, id, writing));
    Document document = *found;
    CARBON_TRY(take_name(change, document, name));
    if (document.name != found->name) store(change, document, "renamed", {{"from", found->name}});
    return {};
  });
}

Result<void> drop_document(const catalog::Context& context, ObjectId id) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const DocumentPtr found, find_document(change, id, writing));
    Document document = *found;
    document.expires_ms = change.draft().now_ms() + (change.state().settings.trash_seconds * 1000);
    store(change, document, "dropped");
    return {};
  });
}

Result<void> purge_document(const catalog::Context& context, ObjectId id) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const DocumentPtr document, find_document(change, id, writing, InTrash::yes));
    all_documents().erase(change.draft(), *document);
    change.record(entry_about(*document, "purged"));
    return {};
  });
}

Result<void> undrop_document(const catalog::Context& context, ObjectId id, const std::optional<std::string>& name) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const DocumentPtr found, find_document(change, id, writing, InTrash::yes));
    Document document = *found;
    document.expires_ms.reset();
    CARBON_TRY(take_name(change, document, name.value_or(found->name)));
    store(change, document, "undropped");
    return {};
  });
}

}  // namespace carbon::documents
