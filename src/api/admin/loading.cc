#include "api/admin/routes.h"
#include "api/admin/shown_statement.h"
#include "base/dotted.h"
#include "loading/copy_into.h"
#include "loading/sources.h"
#include "loading/uploads.h"
#include "sql/statement_runner.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace loading_handlers {

struct Upload {
  Uuid id;
  std::string name;
  std::int64_t bytes = 0;
  Time expires_at;

  static About about() { return {.name = "Upload"}; }
};

Upload shown(const loading::Upload& upload) { return {upload.id, upload.name, upload.bytes, upload.expires_ms}; }

class Uploading final : public Receiver {
 public:
  explicit Uploading(std::unique_ptr<loading::Uploader> uploader) : uploader_(std::move(uploader)) {}

  Result<void> write(std::string_view piece) override { return uploader_->append(piece); }
  Answer finish() override {
    CARBON_ASSIGN(const loading::Upload upload, uploader_->finish());
    return http::json_response(json::write_object(shown(upload)));
  }

 private:
  std::unique_ptr<loading::Uploader> uploader_;
};

struct FileName {
  std::string name;

  static About about() { return {.notes = {{"name", "The file's, whose ending says its format and its compression"}}}; }
};

Described<Upload> receive(Call& call, const Parameters<FileName>& file) {
  CARBON_ASSIGN(auto uploader,
                loading::Uploader::begin(call.context, call.service.loading, file.name, call.request.content_length));
  call.receiver = std::make_unique<Uploading>(std::move(uploader));
  return http::empty_response();
}

Result<std::vector<Upload>> list(const Context& context) {
  CARBON_ASSIGN(const std::vector<loading::Upload> uploads, loading::list_uploads(context));
  return std::vector(std::from_range, std::views::transform(uploads, shown));
}

struct NewLoad {
  std::string table;
  Strings uploads;
  std::optional<std::string> location;
  sql::FormatOptions format_options;
  loading::CopyOptions copy_options;
  std::optional<std::int64_t> preview_rows;
  std::string time_zone = "UTC";
  Wait wait_timeout = 10;

  static About about() {
    return {.name = "NewLoad",
            .flat = "copy_options",
            .defaults = "uploads format_options time_zone wait_timeout",
            .ranges = {{"preview_rows", 0, 1000}},
            .notes = {{"table", "With its namespace, as in shop.orders"},
                      {"uploads", "Their ids"},
                      {"location", "In place of uploads, a prefix in one of the tenant's sources"},
                      {"preview_rows",
                       "If given, nothing is written, and the result is so many rows as they would be loaded"},
                      {"time_zone", "Of the times without an offset that go into a column with a zone"}}};
  }
};

Described<ShownStatement> load(Call& call, const NewLoad& request) {
  if (request.uploads.empty() != request.location.has_value())
    return bad_request("A load needs uploads or a location, and not both");
  CARBON_ASSIGN(const Strings table, parse_dotted(request.table));
  if (table.size() < 2) return bad_request("Name the table with its namespace, as in shop.orders");
  loading::CopyInto copy{
      catalog::TypedName::exactly(table), {}, request.format_options, request.copy_options, request.preview_rows};
  copy.options.mode =
      copy.options.mode.or_else([&] { return request.location ? std::nullopt : std::optional(sql::LoadMode::create); });
  if (request.location) copy.from = {*request.location};
  for (const std::string& id : request.uploads) copy.from.push_back(concat(loading::upload_mark, id));

  CARBON_ASSIGN(const sql::Engine* engine, loading::engine_for(call.context.tenant(), copy));
  sql::Query query{.text = text_of(copy, engine->dialect), .time_zone = request.time_zone};
  CARBON_TRY(query.validate());
  CARBON_ASSIGN(const sql::Statement statement,
                call.service.statements.submit(call.context, std::move(query), *engine));
  return answer_within(call, statement, request.wait_timeout.seconds);
}

}  // namespace loading_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_loading_routes(const Scope& tenant) {
  using namespace loading_handlers;
  tenant.add({"POST", "/uploads", "upload.create", "upload", "Stage a file for a load; the body is its bytes"}, receive,
             upload);
  tenant.add({"GET", "/uploads", "upload.list", "listUploads", "The caller's staged files", "uploads"},
             loading_handlers::list);
  tenant.add(
      {"DELETE", "/uploads/{id}", "upload.delete", "deleteUpload", "Delete one, which frees its part of the quota"},
      loading::delete_upload);
  tenant.add({"POST", "/loads", "statement.submit", "loadFiles",
              "Load files into a table, or preview them, by a COPY INTO statement"},
             loading_handlers::load);
  tenant.add(
      {"POST", "/sources", "source.create", "createSource", "Allow the tenant to copy from a prefix; for operators"},
      loading::create_source);
  tenant.add(
      {"GET", "/sources", "source.list", "listSources", "The sources in which the caller holds anything", "sources"},
      loading::list_sources);
  tenant.add(
      {"DELETE", "/sources/{name}", "source.delete", "deleteSource", "Delete one, with its grants; for operators"},
      loading::delete_source);
}

}  // namespace carbon::api::admin
