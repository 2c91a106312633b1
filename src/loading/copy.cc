#include "loading/copy.h"

#include <fnmatch.h>

#include "base/dotted.h"
#include "base/text.h"
#include "lineage/edges.h"
#include "loading/loaded_files.h"
#include "loading/on_spark.h"
#include "loading/sources.h"
#include "loading/tickets.h"
#include "loading/uploads.h"
#include "tenancy/locations.h"

namespace carbon::loading {
namespace {

using sql::LoadMode;

constexpr std::size_t max_files = 1000;
constexpr std::size_t max_origins = 20;

/// As Spark's `_SUCCESS`, and what is still being written to `_temporary/`.
bool is_hidden(std::string_view name) {
  return std::ranges::any_of(split(name, '/'), [](std::string_view part) {
    return part.starts_with('.') || (part.starts_with('_') && !part.contains('='));
  });
}

class Copying {
 public:
  Copying(const sql::Command& command, const CopyInto& copy, const catalog::View& view)
      : command_(command), context_(command.context), copy_(copy), view_(view), query_(command.query) {}

  Result<sql::Query> prepare() && {
    load_ = {.options = copy_.format,
             .adds_columns = copy_.options.add_columns.value_or(false),
             .preview_rows = copy_.preview_rows};
    CARBON_TRY(find_target());
    CARBON_TRY(find_rejects_table());
    const auto is_upload = [](const std::string& from) { return from.starts_with(upload_mark); };
    CARBON_TRY(std::ranges::all_of(copy_.from, is_upload) ? add_uploads() : add_prefix());
    if (!load_.preview_rows && !load_.files.empty()) CARBON_TRY(expect_commit(context_, pending_));
    query_.load = std::move(load_);
    return std::move(query_);
  }

 private:
  static catalog::TableName table_name(const catalog::Path& path) {
    return {{path.begin(), path.end() - 1}, path.back()};
  }

  /// It must be one that the caller may write to, or create.
  Result<catalog::Match> match_writable(const catalog::TypedName& typed) const {
    CARBON_ASSIGN(const catalog::TypedName whole, typed.in(query_.space));
    catalog::Match match = match_table(view_, whole);
    const std::string name = catalog::path_text(match.name);
    if (match.is_view) return bad_request("{} is a view, and not a table", name);
    if (match.is_found) {
      constexpr auto needed = access::Privilege::table_write_data;
      CARBON_TRY(command_.engine.is_embedded ? view_.find_under_policies(table_name(match.name), needed)
                                             : view_.find_table(catalog::Kind::table, table_name(match.name), needed));
      return match;
    }
    const catalog::Match space = match_namespace(view_, whole.parent());
    if (!space.is_found)
      return not_found("The schema {} does not exist{}", catalog::path_text(space.name),
                       space.hint.empty() ? "; create it first" : space.hint);
    return match;
  }

  Result<void> find_target() {
    CARBON_ASSIGN(const catalog::Match match, match_writable(copy_.table));
    const std::string name = catalog::path_text(match.name);
    load_.mode = copy_.options.mode.value_or(match.is_found ? LoadMode::append : LoadMode::create);
    if (load_.mode == LoadMode::append && !match.is_found)
      return not_found("The table {} does not exist{}", name, match.hint);
    if (load_.mode == LoadMode::create && match.is_found)
      return bad_request("The table {} exists already; give the mode append or replace", name);
    if (!match.is_found)
      CARBON_TRY(view_.find_namespace(table_name(match.name).space, access::Privilege::table_create));
    load_.table = pending_.table = match.name;
    if (match.is_found) pending_.table_id = view_.resolve(table_name(match.name))->id;
    pending_.replaces = load_.mode == LoadMode::replace;
    pending_.may_repeat = pending_.replaces || copy_.options.force.value_or(false);
    return {};
  }

  Result<void> find_rejects_table() {
    if (!copy_.options.rejects_table) return {};
    CARBON_ASSIGN(const Levels levels, parse_dotted(*copy_.options.rejects_table));
    CARBON_ASSIGN(const catalog::TypedName typed,
                  catalog::TypedName::exactly(levels).in(table_name(load_.table).space));
    CARBON_ASSIGN(const catalog::Match match, match_writable(typed));
    if (match.name == load_.table) return bad_request("Bad rows need a table of their own");
    load_.rejects_table = match.name;
    return {};
  }

  Result<void> add_file(std::string name, Ticket ticket) {
    ticket.operation = context_.caller().operation;
    CARBON_ASSIGN(load_.files.emplace_back(), issue_ticket(context_, std::move(name), ticket));
    return {};
  }

  Result<void> add_uploads() {
    if (copy_.options.pattern)
      return bad_request("A pattern chooses among the files below a prefix, and not among uploads");
    if (copy_.from.size() > max_files) return bad_request("A load takes at most {} files", max_files);
    if (!command_.engine.is_embedded) return bad_request("Uploads are read only by the embedded engine");
    std::set<Uuid> seen;
    for (const std::string& from : copy_.from) {
      CARBON_ASSIGN(const Upload upload, find_upload(context_, from.substr(upload_mark.size())));
      if (!seen.insert(upload.id).second) return bad_request("The upload of {} is named twice", upload.name);
      CARBON_TRY(
          add_file(upload.name,
                   {.storage = upload.storage, .file = upload.location, .bytes = upload.bytes, .is_in_parts = true}));
      if (pending_.origins.size() < max_origins)
        pending_.origins.push_back(lineage::End::outside("upload", upload.name));
    }
    return {};
  }

  Result<void> add_listed(const Source& source, const std::string& folder, const std::string& pattern,
                          std::vector<storage::FileInfo> files) {
    CARBON_TRY(command_.still_wanted());
    const auto name_of = [&](const storage::FileInfo& file) { return file.file.substr(folder.size() + 1); };
    std::erase_if(files, [&](const storage::FileInfo& file) {
      return file.bytes == 0 || is_hidden(name_of(file)) || ::fnmatch(pattern.c_str(), name_of(file).c_str(), 0) != 0;
    });
    std::map<std::string, std::string> loaded;
    if (pending_.table_id && !pending_.may_repeat) {
      CARBON_ASSIGN(loaded, find_loaded(context_, *pending_.table_id, files));
    }
    for (const storage::FileInfo& file : files) {
      if (const auto before = loaded.find(file.file); before != loaded.end()) {
        ++load_.files_skipped;
        if (before->second != file.etag && changed_files_++ == 0) first_changed_ = name_of(file);
      } else if (load_.files.size() == max_files) {
        ++load_.files_left;
      } else {
        pending_.files.emplace_back(file.file, file.etag);
        CARBON_TRY(add_file(name_of(file),
                            {.storage = source.storage, .file = file.file, .etag = file.etag, .bytes = file.bytes}));
      }
    }
    return {};
  }

  Result<void> add_prefix() {
    if (copy_.from.size() > 1) return bad_request("COPY INTO takes one prefix, or any number of uploads");
    if (copy_.from.front().contains('*'))
      return bad_request("Give the prefix alone, and the rest as PATTERN = '*.csv'");
    CARBON_ASSIGN(const std::string place, tenancy::clean_location(copy_.from.front()));
    CARBON_ASSIGN(const Source source, find_source(view_, place));
    CARBON_ASSIGN(const catalog::Context reading,
                  catalog::Context::in_tenant(context_.catalog(), context_.caller(), context_.tenant().id.text(),
                                              {"source.read", true}, Blocking::allowed));
    reading.note_read(view_.state().target(source.id));
    reading.finish();

    CARBON_ASSIGN(const storage::StorePtr store,
                  context_.catalog().stores.open(context_.platform().setup(), source.storage));
    CARBON_TRY(store->walk(
        place, std::bind_front(&Copying::add_listed, this, source, place, copy_.options.pattern.value_or("*"))));
    const std::size_t slash = std::min(place.find('/', std::string_view("s3://").size()), place.size());
    if (load_.files.empty() && load_.files_skipped == 0) {
      CARBON_ASSIGN(const bool is_file, slash < place.size() ? store->exists(place) : false);
      if (is_file)
        return bad_request("{} is a file; give its folder, and PATTERN = '{}'", place,
                           place.substr(place.rfind('/') + 1));
      if (load_.preview_rows || pending_.replaces) return not_found("There is no such file below {}", place);
      query_.notes.push_back(concat("There is no such file below ", place));
    }
    if (load_.files_left > 0 && pending_.may_repeat)
      return too_large("To replace a table or to load files again, choose at most {} files", max_files);
    if (changed_files_ > 0)
      query_.notes.push_back(fmt::format(
          "{} of the skipped files, such as {}, changed after they were loaded; the option force loads files again",
          changed_files_, first_changed_));
    pending_.origins = {
        lineage::End::outside(place.substr(0, slash), slash < place.size() ? place.substr(slash + 1) : "/")};
    return {};
  }

  const sql::Command& command_;
  const catalog::Context& context_;
  const CopyInto& copy_;
  const catalog::View& view_;
  sql::Query query_;
  sql::Load load_;
  Pending pending_;
  std::int64_t changed_files_ = 0;
  std::string first_changed_;
};

}  // namespace

Result<sql::Query> run_copy(const sql::Command& command, const CopyInto& copy) {
  CARBON_ASSIGN(const catalog::View view, command.context.view());
  CARBON_ASSIGN(sql::Query query, Copying(command, copy, view).prepare());
  return command.engine.is_embedded ? query : load_on_spark(command, std::move(query));
}

}  // namespace carbon::loading
