#include "engine/duckdb/load/load.h"

#include <boost/algorithm/string/replace.hpp>

#include "base/codec.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/load/bad_rows.h"
#include "engine/duckdb/load/spark_plan.h"
#include "engine/duckdb/query_rows.h"
#include "engine/duckdb/rows.h"
#include "engine/duckdb/text.h"

namespace carbon::engine::duck {
namespace {

constexpr std::size_t max_bad_rows = 100'000;
constexpr std::size_t max_bad_bytes = 64 * mib;
constexpr std::size_t max_notes = 20;

std::string whole_name(const Name& name) {
  return join(std::vector(std::from_range, std::views::transform(name, quoted_name)), ".");
}

/// In halves, since the parser has a limit on depth.
std::string union_of(std::span<const std::string> queries) {
  if (queries.size() == 1) return queries.front();
  return concat("(", union_of(queries.first(queries.size() / 2)), ") UNION ALL (",
                union_of(queries.subspan(queries.size() / 2)), ")");
}

/// Tells Carbon how far a pass over the files is, once a second at most. Safe to share between threads.
class Meter {
 public:
  Meter(ResultWriter& results, const sql::Load& load) : results_(results) {
    for (const sql::LoadFile& file : load.files) progress_.total_bytes += file.bytes;
  }

  void begin(std::string doing) {
    const std::scoped_lock lock(mutex_);
    progress_.doing = std::move(doing);
    progress_.done_bytes = 0;
  }

  void add(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    progress_.done_bytes = std::min(progress_.done_bytes + static_cast<std::int64_t>(bytes), progress_.total_bytes);
    if (this_instant() < told_ + std::chrono::seconds(1)) return;
    told_ = this_instant();
    std::ignore = results_.tell({{"progress", json::write(progress_)}});
  }

 private:
  ResultWriter& results_;
  std::mutex mutex_;
  sql::Progress progress_;
  Instant told_ = this_instant();
};

class Loader {
 public:
  Loader(const Work& work, const sql::SessionSetup& setup, Inputs& inputs, Extent& extent)
      : work_(work),
        load_(work.query.load.value()),
        readers_{work.connection, inputs, load_.options},
        extent_(extent),
        meter_(work.results, load_) {
    for (const sql::LoadFile& file : load_.files)
      files_.emplace_back(setup, file, std::bind_front(&Meter::add, &meter_));
    if (load_.planning == sql::Load::Planning::by_all_rows || (sets_aside() && !load_.preview_rows))
      extent_ = Extent::all_rows;
  }
  Loader(const Loader&) = delete;
  ~Loader() {
    std::ignore = readers_.take_rejects();  // which also ends the last query, whose threads read the files
    readers_.inputs.clear();
  }

  Result<void> run() {
    if (files_.empty()) return load_.preview_rows ? not_found("Each of the files has been loaded already") : answer(0);
    CARBON_TRY(inspect());
    CARBON_TRY(find_bad());
    if (load_.planning != sql::Load::Planning::none) {
      CARBON_ASSIGN(json::Object plan, layouts_.empty() ? json::Object()
                                                        : plan_for_spark(readers_, layouts_, *columns_,
                                                                         load_.mode == sql::LoadMode::append));
      plan["is_checked"] = extent_ == Extent::all_rows;
      plan["notes"] = json::to_array(notes());
      return work_.answer(std::vector{std::pair(std::string("plan"), std::vector{json::serialize(plan)})});
    }
    if (layouts_.empty()) return tell_notes().and_then([&] { return answer(0); });
    return load_.preview_rows ? preview() : write();
  }

 private:
  bool sets_aside() const { return !load_.rejects_table.empty(); }

  /// In plain words, with the file's name before them.
  template <class T>
  static Result<T> about(const Input& input, Result<T> outcome) {
    if (outcome) return outcome;
    auto [error, was_raised, position] = read_error(outcome.error());
    std::string words(split(error.message, '\n').front());
    if (const std::size_t path = words.find(input_scheme); path != std::string::npos)
      words.replace(path, words.find_first_not_of("0123456789", path + input_scheme.size()) - path, input.file.name);
    boost::algorithm::replace_first(words, "Invalid Input Error: ", "");
    boost::algorithm::replace_first(
        words, "Binder Error: STRUCT to STRUCT cast must have at least one matching member, inputs are",
        "It has a struct with none of the fields of the column that it goes into:");
    boost::algorithm::replace_first(words, "input length is 0", "no value follows a comma");
    return Failure({error.kind == ErrorKind::unprocessable ? ErrorKind::bad_request : error.kind,
                    concat(input.file.name, ": ", words)});
  }

  static Result<const lake::Table*> find_table(Names& names, const Name& name) {
    CARBON_ASSIGN(const Names::Found found, names.find(catalog::TypedName::exactly(name)));
    const auto* table = std::get_if<lake::Table>(found.object);
    if (table == nullptr) return bad_request("{} is not a table", join(name, "."));
    return table;
  }

  Result<bool> survey(Extent extent) {
    bool seen_all = true;
    for (Layout& layout : layouts_) {
      Result<bool> is_whole = columns_->survey(layout, extent);
      if (!is_whole && has_mixed_line_ends(is_whole.error()) && !layout.decoding.unifies_line_ends) {
        CARBON_ASSIGN(Layout unified, about(*layout.input, layout_of(readers_, *layout.input, true, &layout)));
        unified.cells = std::move(layout.cells);
        layout = std::move(unified);
        is_whole = columns_->survey(layout, extent);
      }
      CARBON_TRY(about(*layout.input, is_whole));
      seen_all = seen_all && *is_whole;
    }
    return seen_all;
  }

  Result<void> inspect() {
    meter_.begin("Inspecting");
    layouts_.reserve(files_.size());
    for (const Input& file : files_) {
      Result<Layout> layout = layout_of(readers_, file, false, layouts_.empty() ? nullptr : &layouts_.back());
      const bool is_last_chance =
          layouts_.empty() && &file == &files_.back() && (load_.mode != sql::LoadMode::append || load_.preview_rows);
      if (!layout && is_empty_file(layout.error()) && !is_last_chance) {
        empty_notes_.push_back(concat(file.file.name, ": It is empty"));
        continue;
      }
      CARBON_ASSIGN(layouts_.emplace_back(), about(file, std::move(layout)));
    }
    if (layouts_.empty()) return {};
    CARBON_ASSIGN(const lake::Table* table,
                  load_.mode == sql::LoadMode::append ? find_table(names_, load_.table) : nullptr);
    while (true) {
      CARBON_ASSIGN(
          LoadColumns columns,
          LoadColumns::of(readers_, load_, layouts_, table != nullptr ? &table->metadata->current_schema() : nullptr));
      columns_.emplace(std::move(columns));
      if (extent_ == Extent::all_rows) meter_.begin("Finding types");
      CARBON_ASSIGN(const bool seen_all, survey(extent_));
      CARBON_ASSIGN(const bool is_settled, columns_->settle(seen_all));
      if (is_settled) return {};
      extent_ = Extent::all_rows;
    }
  }

  Result<void> find_bad() {
    if (extent_ == Extent::all_rows) meter_.begin("Checking rows");
    std::size_t bytes = 0;
    for (const Layout& layout : layouts_) {
      const std::size_t most = sets_aside() ? max_bad_rows + 1 - bad_.size() : 1;
      CARBON_ASSIGN(std::vector<BadRow> found,
                    about(*layout.input, find_bad_rows(readers_, layout, *columns_, extent_, most)));
      for (const BadRow& row : found) bytes += row.text.value_or("").size() + row.value.value_or("").size();
      bad_.append_range(std::views::as_rvalue(found));
      if (!bad_.empty() && !sets_aside())
        return bad_request("{}. Nothing was loaded{}", bad_.front().words(),
                           load_.planning == sql::Load::Planning::none ? "; --rejects-table sets such rows aside" : "");
      if (bad_.size() > max_bad_rows || bytes > max_bad_bytes)
        return too_large("A load sets at most {} rows and {} MiB aside, and these files have more. The first is {}",
                         max_bad_rows, max_bad_bytes / mib, bad_.front().words());
    }
    return {};
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> all = columns_ ? columns_->notes : std::vector<std::string>();
    all.append_range(empty_notes_);
    for (const Layout& layout : layouts_) {
      const std::string& file = layout.input->file.name;
      for (const std::string& note : layout.notes) all.push_back(concat(file, ": ", note));
      const auto missing =
          std::ranges::find(columns_->all, nullptr, std::bind_front(LoadColumns::cell_of, std::cref(layout)));
      if (missing != columns_->all.end())
        all.push_back(
            concat(file, ": It lacks the column ", missing->name, ", which other files have; its rows get null there"));
    }
    if (all.size() <= max_notes) return all;
    all[max_notes] = fmt::format("There are {} more notes", all.size() - max_notes);
    all.resize(max_notes + 1);
    return all;
  }

  Result<void> tell_notes() const {
    for (const std::string& note : notes()) CARBON_TRY(work_.results.tell({{"note", printable(note)}}));
    return {};
  }

  /// What stands before its reader, and what after.
  std::pair<std::string, std::string> select_around(const Layout& layout) const {
    std::vector<std::string> values;
    std::string is_good =
        concat("CASE WHEN ", layout.flaw, " IS NOT NULL THEN ", sets_aside() ? "false" : "error('A row is bad')");
    for (const LoadColumn& column : columns_->all) {
      const LoadColumns::Conversion conversion = columns_->conversion(layout, column);
      values.push_back(concat(conversion.value, " AS ", quoted_name(column.name)));
      if (!bad_.empty()) is_good += concat(" WHEN NOT ", conversion.fits, " THEN false");
    }
    return {concat("SELECT ", join(values, ", "), " FROM "),
            concat(" WHERE ", is_good, " ELSE ", layout.is_row, " END")};
  }

  /// Files that are read alike share a reader.
  std::string rows_query() const {
    std::map<std::string, std::vector<const Layout*>> groups;
    for (const Layout& layout : layouts_) {
      const auto [before, after] = select_around(layout);
      groups[concat(before, layout.reader(""), after)].push_back(&layout);
    }
    std::vector<std::string> queries;
    for (const std::vector<const Layout*>& group : std::views::values(groups)) {
      const auto [before, after] = select_around(*group.front());
      const std::vector paths(std::from_range,
                              std::views::transform(group, [](const Layout* each) { return quoted_text(each->path); }));
      queries.push_back(concat(before, group.front()->reader(join(paths, ", ")), after));
    }
    return union_of(queries);
  }

  Result<void> preview() const {
    std::vector<std::string> queries;
    for (const Layout& layout : layouts_ | std::views::take(std::max<std::int64_t>(*load_.preview_rows, 1))) {
      const auto [before, after] = select_around(layout);
      queries.push_back(concat(before, rows_of(layout, Extent::samples), after));
    }
    CARBON_TRY(tell_notes());
    if (!bad_.empty())
      CARBON_TRY(
          work_.results.tell({{"note", printable("Rows such as this would be set aside: " + bad_.front().words())}}));
    const auto rows = work_.connection.query(fmt::format("FROM ({}) LIMIT {}", union_of(queries), *load_.preview_rows),
                                             {}, Connection::Streamed::no);
    if (!rows) return Failure(read_error(rows.error()).error);
    return copy_rows(**rows, true, work_.results);
  }

  Result<void> write_from(const std::string& before, std::string query) const {
    readers_.inputs.queries.push_back(std::move(query));
    return run_in_block(
        work_, fmt::format("{} SELECT * FROM {}({})", before, input_function, readers_.inputs.queries.size() - 1));
  }

  Result<void> write_rows() const {
    const std::string table = whole_name(load_.table);
    if (load_.mode != sql::LoadMode::append)
      return write_from(
          concat(load_.mode == sql::LoadMode::create ? "CREATE" : "CREATE OR REPLACE", " TABLE ", table, " AS"),
          rows_query());
    for (const LoadColumn& column : columns_->all) {
      if (!column.is_in_table)
        CARBON_TRY(run_in_block(work_, concat("ALTER TABLE ", table, " ADD COLUMN ", quoted_name(column.name), " ",
                                              column.type.ToString())));
    }
    return write_from(concat("INSERT INTO ", table, " BY NAME"), rows_query());
  }

  Result<void> write_bad_rows() const {
    const std::string table = whole_name(load_.rejects_table);
    CARBON_TRY(run_in_block(work_, concat("CREATE TABLE IF NOT EXISTS ", table,
                                          " (loaded_at TIMESTAMPTZ, file VARCHAR, line BIGINT, column_name VARCHAR, "
                                          "value VARCHAR, reason VARCHAR, row_text VARCHAR)")));
    CARBON_TRY(write_from(
        concat("INSERT INTO ", table, " BY NAME"),
        concat(
            R"(SELECT now() AS loaded_at, r.file, r.line, r."column" AS column_name, r.value, r.reason, r.text AS row_text FROM (SELECT unnest(json_transform()",
            quoted_text(json::serialize(json::write(bad_))),
            R"(, '[{"file": "VARCHAR", "line": "BIGINT", "column": "VARCHAR", "value": "VARCHAR", "reason": "VARCHAR", "text": "VARCHAR"}]')) AS r))")));
    // They were meant for the table, so whatever its policies hide may be anywhere in them.
    Names names(work_.transaction);
    CARBON_ASSIGN(const ObjectId target,
                  find_table(names, load_.table).transform([](const lake::Table* found) { return found->id; }));
    CARBON_ASSIGN(const lake::Table* rejects, find_table(names, load_.rejects_table));
    work_.transaction.derivations.add(*rejects,
                                      {.sources = {{.table = target, .is_opaque = true, .is_meant_for = true}}});
    return {};
  }

  static Failure with_advice(Error error) {
    boost::algorithm::replace_first(error.message, "cast it to another", "give it another, as in --type COLUMN=string");
    return Failure(std::move(error));
  }

  Result<void> write() {
    meter_.begin("Loading");
    work_.transaction.hold_position();
    const Result<void> written = write_rows();
    CARBON_ASSIGN(const std::vector<Reject> rejects, readers_.take_rejects());
    const auto is_bad = [&](const Reject& reject) {
      return std::ranges::none_of(
          layouts_, [&](const Layout& layout) { return layout.delimiter && is_empty(reject, *layout.delimiter); });
    };
    const bool has_misfit = failed_with(written, ErrorKind::unprocessable) ||
                            failed_with(written, ErrorKind::bad_request) || std::ranges::any_of(rejects, is_bad);
    if (has_misfit && std::exchange(extent_, Extent::all_rows) == Extent::samples)
      return commit_failed("a row does not fit");
    if (!written) return with_advice(written.error());
    const std::int64_t rows = work_.transaction.added_rows;
    if (const Result<void> aside = bad_.empty() ? Result<void>() : write_bad_rows(); !aside) {
      if (!aside.error().message.contains("Binder Error")) return aside;
      return bad_request("{} has other columns than a table for bad rows; name one that does not exist yet",
                         join(load_.rejects_table, "."));
    }
    CARBON_TRY(work_.transaction.commit());
    CARBON_TRY(tell_notes());
    return answer(rows);
  }

  Result<void> answer(std::int64_t rows) const {
    return work_.answer(NamedCounts{{"rows_loaded", rows},
                                    {"rows_rejected", std::ssize(bad_)},
                                    {"files_loaded", std::ssize(layouts_)},
                                    {"files_skipped", load_.files_skipped},
                                    {"files_left", load_.files_left}});
  }

  const Work& work_;
  const sql::Load& load_;
  const Readers readers_;
  Extent& extent_;
  Meter meter_;
  std::deque<Input> files_;
  Names names_{work_.transaction};
  std::vector<Layout> layouts_;
  std::optional<LoadColumns> columns_;
  std::vector<BadRow> bad_;
  std::vector<std::string> empty_notes_;
};

}  // namespace

Result<void> run_load(const Work& work, const sql::SessionSetup& setup, Inputs& inputs, Extent& extent) {
  try {
    return Loader(work, setup, inputs, extent).run();
  } catch (const duckdb::Exception& exception) {
    return Failure(read_error({ErrorKind::unprocessable, exception.what()}).error);
  }
}

}  // namespace carbon::engine::duck
