#include "api/admin/routes.h"
#include "api/admin/shown_statement.h"
#include "documents/alerts.h"
#include "documents/compose.h"
#include "documents/files.h"
#include "documents/result_cache.h"
#include "documents/sources.h"
#include "loading/copy_into.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace document_handlers {

using access::Privilege;
using documents::DocumentPtr;
using documents::ResultCache;
using documents::ShownDocument;
using documents::Version;

struct Trashed {
  bool trash = false;

  static About about() { return {.defaults = "trash", .notes = {{"trash", "Those in the trash instead"}}}; }
};

struct Which {
  std::optional<std::int64_t> version;
  bool draft = false;

  static About about() {
    return {.defaults = "draft",
            .notes = {{"version", "By default the published one. Any other needs DOCUMENT_WRITE"},
                      {"draft", "The latest version"}}};
  }
};

Result<std::pair<DocumentPtr, Version>> open(const View& view, ObjectId id, const Which& which) {
  CARBON_ASSIGN(DocumentPtr document,
                documents::find_document(view, id, which.draft ? Privilege::document_write : Privilege::document_read));
  CARBON_ASSIGN(Version version, read_version(view, *document, which.draft ? document->latest : which.version));
  return std::pair(std::move(document), std::move(version));
}

Result<ShownDocument> get(const View& view, ObjectId id, const Parameters<Which>& which) {
  CARBON_ASSIGN(const auto opened, open(view, id, which));
  return documents::shown(view, *opened.first, opened.second);
}

struct File {
  std::int64_t version = 0;
  std::string yaml;
};

Result<File> export_file(const View& view, ObjectId id, const Parameters<Which>& which) {
  CARBON_ASSIGN(const auto opened, open(view, id, which));
  return File{opened.second.number, documents::to_yaml(opened.first->name, opened.second.content)};
}

struct Between {
  std::int64_t from = 0;
  std::int64_t to = 0;
};

Result<std::vector<documents::Difference>> compare(const View& view, ObjectId id, const Parameters<Between>& versions) {
  CARBON_ASSIGN(const auto before, open(view, id, {versions.from}));
  CARBON_ASSIGN(const auto after, open(view, id, {versions.to}));
  return documents::differences(before.second.content, after.second.content);
}

struct OfVersion {
  std::int64_t version = 0;
};

struct Renaming {
  std::string name;
};

struct Undropping {
  std::optional<std::string> name;
};

struct RunCell {
  documents::Inputs inputs;
  Which which;
  bool write = false;
  Wait wait_timeout = 30;

  static About about() {
    return {.flat = "which",
            .defaults = "inputs write wait_timeout",
            .notes = {{"inputs", "By name. One that is left out has its default"},
                      {"write", "Must be true for a cell that is no query"},
                      {"wait_timeout", "How long to wait for its end, from 0s to 50s"}}};
  }
};

struct Provenance {
  bool cached = false;
  std::vector<documents::Source> sources;

  static About about() {
    return {.notes = {{"cached", "The statement ran earlier, perhaps for another. Its whole result is in this answer"},
                      {"sources", "Empty until it has ended"}}};
  }
};

struct CellAnswer {
  ShownStatement statement;
  Provenance provenance;

  static About about() { return {.name = "CellAnswer", .flat = "statement provenance"}; }
};

Answer answer_of(const View& view, sql::Statement statement, bool is_cached) {
  const Context& context = view.context();
  statement.principal = context.caller().name;
  statement.acting_for = context.caller().acting_for();
  CARBON_ASSIGN(const auto sources, documents::sources_of(view, statement));
  return statement_response(context, statement, json::write_object(Provenance{is_cached, sources}));
}

Answer park(Call& call, const sql::Statement& awaited, const Wait& wait, std::function<Answer(Call&)> answer) {
  call.pause = {[&statements = call.service.statements, awaited, wait](const auto& resume) {
                  statements.await(awaited, wait.seconds, resume);
                },
                std::move(answer)};
  return http::busy_response();
}

Answer await_own(Call& call, const sql::Statement& sent, const sql::Query& query, const Wait& wait) {
  std::ignore = park(call, sent, wait, [sent, query](Call& later) -> Answer {
    CARBON_ASSIGN(const View view, later.context.view());
    if (query.only_reads) later.service.results.look_again(view, query);
    return answer_of(view, sql::find_statement(later.context, sent.id.text()).value_or(sent), false);
  });
  return statement_response(call.context, sent, json::write_object(Provenance()));
}

/// It waits for others' runs twice at most: for one that shows what the query reads, and for one with its own rights.
Answer run_after(Call& call, ObjectId id, const std::string& cell, const RunCell& request, int waits_left) {
  CARBON_ASSIGN(const View view, call.context.view());
  CARBON_ASSIGN(const auto opened, open(view, id, request.which));
  CARBON_ASSIGN(const sql::Query query,
                documents::compose(view, opened.second.content, cell, request.inputs, call.service.ontology));
  if (!query.only_reads) {
    if (!request.write)
      return bad_request(R"(The cell {} is no query and may write, so it runs only with "write")", cell);
    CARBON_ASSIGN(const sql::Engine* engine, loading::engine_for(call.context.tenant(), query));
    CARBON_ASSIGN(const sql::Statement sent, call.service.statements.submit(call.context, query, *engine));
    return await_own(call, sent, query, request.wait_timeout);
  }
  const ResultCache::MayWait may_wait{waits_left > 0 && request.wait_timeout.seconds.count() > 0};
  CARBON_ASSIGN(const auto found, call.service.results.find_or_start(view, call.service.statements, query, may_wait));
  if (found.is == ResultCache::Found::Is::kept) return answer_of(view, found.statement, true);
  if (found.is == ResultCache::Found::Is::started) return await_own(call, found.statement, query, request.wait_timeout);
  const Instant until = this_instant() + request.wait_timeout.seconds;
  return park(call, found.statement, request.wait_timeout, [=](Call& later) {
    RunCell again = request;
    again.wait_timeout =
        std::max<std::int64_t>(std::chrono::round<std::chrono::seconds>(until - this_instant()).count(), 0);
    return run_after(later, id, cell, again, waits_left - 1);
  });
}

Described<CellAnswer> run(Call& call, ObjectId id, const std::string& cell, const RunCell& request) {
  return run_after(call, id, cell, request, 2);
}

Answer run_again(Call& call, const json::Object& outcome) {
  CARBON_ASSIGN(const sql::Statement sent, sql::find_statement(call.context, outcome.at("statement_id").as_string()));
  return await_own(call, sent, {}, RunCell().wait_timeout);
}

Result<std::vector<documents::Source>> sources(const View& view, const std::string& id) {
  CARBON_ASSIGN(const sql::Statement statement, sql::find_statement(view.context(), id));
  return documents::sources_of(view, statement);
}

}  // namespace document_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_document_routes(const Scope& tenant) {
  namespace own = document_handlers;
  const std::string one = "/documents/{id}";
  tenant.add({"POST", "/documents", "document.create", "createDocument", "Make a notebook or a dashboard"},
             documents::create_document);
  tenant.add({"GET", "/documents", "document.list", "listDocuments", "Those that the caller may read", "documents"},
             [](const View& view, const Parameters<own::Trashed>& asked) {
               return documents::list_documents(view, documents::InTrash{asked.trash});
             });
  tenant.add({"POST", "/document-files", "document.apply", "applyDocument",
              "Save a YAML file as the document that has its name"},
             documents::apply_file);
  tenant.add({"GET", one, "document.get", "getDocument", "One version of it"}, own::get);
  tenant.add({"PUT", one, "document.save", "saveDocument", "Add a version"}, documents::save_document);
  tenant.add({"PATCH", one, "document.rename", "renameDocument", "Give it another name"},
             [](const Context& context, ObjectId id, const own::Renaming& request) {
               return documents::rename_document(context, id, request.name);
             });
  tenant.add({"DELETE", one, "document.drop", "dropDocument", "Put it in the trash"}, documents::drop_document);
  tenant.add({"POST", one + "/undrop", "document.undrop", "undropDocument", "Bring it back from the trash"},
             [](const Context& context, ObjectId id, const own::Undropping& request) {
               return documents::undrop_document(context, id, request.name);
             });
  tenant.add({"POST", one + "/purge", "document.purge", "purgeDocument", "Take it out of the trash for good"},
             documents::purge_document);
  tenant.add(
      {"POST", one + "/publish", "document.publish", "publishDocument", "Make a version the one that readers get"},
      [](const Context& context, ObjectId id, const own::OfVersion& request) {
        return documents::publish_document(context, id, request.version);
      });
  tenant.add({"POST", one + "/restore", "document.restore", "restoreDocument", "Save an earlier version as the draft"},
             [](const Context& context, ObjectId id, const own::OfVersion& request) {
               return documents::restore_version(context, id, request.version);
             });
  tenant.add({"GET", one + "/versions", "document.versions", "listDocumentVersions", "Newest first", "versions"},
             documents::list_versions);
  tenant.add({"GET", one + "/differences", "document.compare", "compareDocumentVersions",
              "How one version differs from another", "differences"},
             own::compare);
  tenant.add({"GET", one + "/file", "document.export", "exportDocument", "One version of it, as YAML"},
             own::export_file);
  tenant
      .add({"POST", one + "/cells/{name}/run", "document.run", "runCell", "Run a cell with the caller's rights"},
           own::run, query)
      .answer_again = own::run_again;
  tenant.add({"GET", "/sql/statements/{id}/sources", "statement.sources", "listStatementSources",
              "The tables that it has read, as they are now", "sources"},
             own::sources);
  tenant.add({"POST", "/alerts", "alert.create", "createAlert", "Watch a query, with the caller's rights"},
             documents::create_alert);
  tenant.add({"GET", "/alerts", "alert.list", "listAlerts", "The caller's; all, with CATALOG_MANAGE_ACCESS", "alerts"},
             documents::list_alerts);
  tenant.add({"DELETE", "/alerts/{name}", "alert.delete", "deleteAlert", "Delete an alert"}, documents::delete_alert);
}

}  // namespace carbon::api::admin
