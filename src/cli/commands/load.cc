#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/commands/file_options.h"
#include "cli/interruption.h"
#include "cli/sql/rows.h"
#include "cli/sql/statements.h"

namespace carbon::cli {
namespace {
namespace load_commands {

constexpr std::int64_t preview_rows = 50;

/// Files that are staged, and deleted again with this object.
class Uploads {
 public:
  explicit Uploads(const Client& client) : client_(client) {}
  Uploads(const Uploads&) = delete;
  ~Uploads() {
    // One that stays expires by itself.
    for (const std::string& id : ids) std::ignore = client_.call("DELETE", client_.in_tenant("/uploads/" + id));
  }

  Result<void> add(const std::string& typed) {
    const std::filesystem::path path = typed == "-" ? "/dev/stdin" : typed;
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat about{};
    if (!file || ::fstat(file.get(), &about) != 0) return file_failure("read", path);
    if (S_ISDIR(about.st_mode)) return bad_request("{0} is a folder; name its files, as in {0}/*.csv", typed);
    const std::string name = printable(path.filename().native());
    const auto size = S_ISREG(about.st_mode) ? std::optional<std::uint64_t>(about.st_size) : std::nullopt;

    const Interruption interruption;
    Result<void> reading;
    std::int64_t sent = 0;
    const auto read = [&](std::span<char> buffer) -> std::optional<std::size_t> {
      show_progress(concat(
          "Uploading ", name, " ",
          size ? progress_bar(sent, about.st_size) : fmt::format("{} MiB", sent / static_cast<std::int64_t>(mib))));
      const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
      if (count < 0) reading = file_failure("read", path);
      if (interruption.has_come()) reading = canceled("The upload was interrupted");
      sent += count;
      return reading ? std::optional<std::size_t>(count) : std::nullopt;
    };
    const Result<json::Value> upload =
        client_.upload(client_.in_tenant("/uploads?name=" + percent_encode(name)), size, read);
    show_progress("");
    CARBON_TRY(reading);
    CARBON_TRY(upload);
    ids.push_back(text_at(*upload, "id"));
    return {};
  }

  std::vector<std::string> ids;

 private:
  const Client& client_;
};

Result<void> print_preview(const Session& session, const json::Value& answer) {
  if (session.output.as_json) return session.output.record(answer);
  CARBON_TRY(session.output.table(
      answer.at_pointer("/manifest/schema/columns").as_array(),
      {{"COLUMN", std::bind_back(text_at, "name")}, {"TYPE", std::bind_back(text_at, "type_text")}}));
  print_line("");
  return print_rows(session.client, answer, RowFormat::table);
}

Result<void> print_outcome(const Session& session, const json::Value& answer) {
  const std::string table = session.arguments.get("--table");
  json::Object outcome{{"statement_id", answer.at("statement_id")}};
  const auto row = answer.try_at_pointer("/result/data_array/0");
  if (!row) return session.output.done(outcome, "Loaded the rows into " + table);
  for (const auto& [column, count] :
       std::views::zip(answer.at_pointer("/manifest/schema/columns").as_array(), row->as_array()))
    outcome[text_at(column, "name")] = parse_integer(count.as_string()).value_or(0);
  outcome["notes"] = answer.at_pointer("/manifest/notes");
  const auto counted = [&](const char* key, std::string_view noun) {
    return fmt::format("{} {}{}", outcome.at(key).as_int64(), noun, outcome.at(key) == 1 ? "" : "s");
  };
  std::string sentence =
      concat("Loaded ", counted("rows_loaded", "row"), " from ", counted("files_loaded", "file"), " into ", table);
  if (outcome["rows_rejected"] != 0)
    sentence +=
        concat(", and set ", counted("rows_rejected", "row"), " aside in ", session.arguments.get("--rejects-table"));
  if (outcome["files_skipped"] != 0) sentence += concat("; it had ", counted("files_skipped", "file"), " already");
  if (outcome["files_left"] != 0) sentence += concat("; run this again for ", counted("files_left", "more file"));
  return session.output.done(outcome, sentence);
}

Result<void> load(const Session& session) {
  const Arguments& arguments = session.arguments;
  const std::vector<std::string> files = arguments.all("FILE");
  if (files.empty()) return bad_request("Name the files to load, or - for standard input");
  CARBON_ASSIGN(json::Object request, copy_options_in(arguments));
  CARBON_ASSIGN(request["format_options"], format_options_in(arguments));
  request["table"] = arguments.get("--table");
  if (const auto mode = arguments.find("--mode")) request["mode"] = to_lower(*mode);
  if (const auto zone = arguments.find("--time-zone")) request["time_zone"] = *zone;
  if (arguments.has("--force")) request["force"] = true;
  if (arguments.has("--preview")) request["preview_rows"] = preview_rows;

  Uploads uploads(session.client);
  if (files.front().starts_with("s3://")) {
    if (files.size() > 1) return bad_request("Give one prefix, or files of this machine");
    request["location"] = files.front();
  } else {
    for (const std::string& file : files) CARBON_TRY(uploads.add(file));
    request["uploads"] = json::to_array(uploads.ids);
  }
  CARBON_ASSIGN(const json::Value answer, run_statement(session.client, request, "/loads"));
  CARBON_TRY(arguments.has("--preview") ? print_preview(session, answer) : print_outcome(session, answer));
  std::fflush(stdout);
  print_remarks(answer);
  return {};
}

Result<void> create_source(const Session& session) {
  const std::string name = session.arguments.get("NAME");
  json::Object body{{"name", name}, {"location", session.arguments.get("--location")}};
  if (const auto storage = session.arguments.find("--storage")) body["storage"] = *storage;
  return session.output.done(
      session.client.call("POST", session.client.in_tenant("/sources"), body),
      fmt::format("Created the source {0}; grant TABLE_READ_DATA on source:{0} to those who copy from it", name));
}

Result<void> list_sources(const Session& session) {
  CARBON_ASSIGN(const json::Value answer, session.client.call("GET", session.client.in_tenant("/sources")));
  return session.output.table(answer.at("sources").as_array(), {"name", "location", "storage"});
}

Result<void> delete_source(const Session& session) {
  const std::string name = session.arguments.get("NAME");
  return session.output.done(
      session.client.call("DELETE", session.client.in_tenant("/sources/" + percent_encode(name))),
      "Deleted the source " + name);
}

}  // namespace load_commands
}  // namespace

std::vector<Noun> loading_nouns() {
  using namespace load_commands;
  std::vector<Parameter> flags{
      repeatable("FILE",
                 "CSV, TSV, JSON, JSON Lines or Parquet; - for standard input; or a prefix, as in s3://bucket/landing"),
      required("--table", "As in shop.orders"),
      {"--mode", "create (the default for files), append or replace"},
      toggle("--preview", "Show the types and the first rows, and write nothing")};
  flags.append_range(file_flags());
  flags.push_back({"--time-zone", "Of the times without an offset that go into a column with a zone (default UTC)"});
  flags.push_back(toggle("--force", "Load a prefix's files again"));
  const Parameter name = required("NAME", "The source's name");
  return {{"load", "Load files into a table", {client_command("", "", flags, load)}},
          {"source",
           "Prefixes in buckets from which a tenant may copy files",
           {client_command("create", "Allow one; for operators",
                           {name,
                            required("--location", "As in s3://bucket/landing"),
                            {"--storage", "The storage profile that reaches it (default: the tenant's)"}},
                           create_source),
            client_command("list", "List those in which you hold anything", {}, list_sources),
            client_command("delete", "Delete one, with its grants; for operators", {name}, delete_source)}}};
}

}  // namespace carbon::cli
