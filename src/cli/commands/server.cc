#include "api/admin/openapi.h"
#include "base/text.h"
#include "cli/client.h"
#include "server/backup/backup.h"
#include "server/serve.h"

namespace carbon::cli {
namespace {

namespace server_commands {

using server::Contents;
using server::Damage;

Result<void> report(const Arguments& arguments, const Contents& contents) {
  json::Object summary = contents.header;
  std::string about_store = "No tenant uses the built-in store.";
  if (summary.at("uses_builtin_store").as_bool()) {
    about_store = summary.at("holds_builtin_store").as_bool()
                      ? fmt::format("It holds the built-in store, with {} files.", contents.files)
                      : "It does NOT hold the built-in store, which tenants use.";
  }
  json::Array damaged;
  for (const Damage& each : contents.damaged) {
    damaged.emplace_back(json::Object{{"table", each.table.name},
                                      {"id", each.table.id},
                                      {"count", each.count},
                                      {"faults", json::to_array(each.faults)}});
  }
  summary.insert({{"rows", contents.rows}, {"files", contents.files}, {"damaged", damaged}});
  const Output output{arguments.has("--json")};
  CARBON_TRY(output.done(
      summary,
      fmt::format(
          "Wrote {} rows to {}. {} It holds no file of S3 or R2, and not the master key, which a restore needs.",
          contents.rows, arguments.get("FILE"), about_store)));
  if (output.as_json || damaged.empty()) return {};
  const std::string text = "These tables are not whole, in the store and in the backup:" + describe(contents.damaged);
  for (const std::string_view line : split(text, '\n')) print_line(line);
  return {};
}

Result<void> serve(const Arguments& arguments) { return server::read_settings(arguments).and_then(server::serve); }

Result<void> back_up(const Arguments& arguments) {
  CARBON_ASSIGN(server::Settings settings, server::read_settings(arguments));
  const server::BackupRequest request{arguments.get("FILE"), arguments.has("--without-store"),
                                      arguments.all("--allow-damaged")};
  CARBON_ASSIGN(const Contents contents, server::back_up(std::move(settings), request));
  return report(arguments, contents);
}

Result<void> restore(const Arguments& arguments) {
  CARBON_ASSIGN(const server::Settings settings, server::read_settings(arguments));
  CARBON_ASSIGN(const Contents contents, server::restore(settings, arguments.get("FILE")));
  json::Object summary = contents.header;
  std::string about_store;
  if (summary.at("holds_builtin_store").as_bool()) {
    about_store = fmt::format(", and {} files into {}", contents.files, settings.data_dir.native());
  } else if (summary.at("uses_builtin_store").as_bool()) {
    about_store = ", without the built-in store: copy its folder `store` into the data folder";
  }
  summary.insert({{"rows", contents.rows}, {"files", contents.files}});
  return Output{arguments.has("--json")}.done(
      summary,
      fmt::format("Restored {} rows as of {}{}. Serve it with the master key of that time. It deletes no file until "
                  "you run `carbon resume`; `carbon census` shows where storage is ahead of it.",
                  contents.rows, text_at(summary, "taken_at"), about_store));
}

}  // namespace server_commands

}  // namespace

Noun serve_noun() {
  return {"serve", "Run the catalog", {{.parameters = server::setting_flags(), .run = server_commands::serve}}};
}

Noun openapi_noun() {
  const auto print = [](const Arguments&) { return Output{true}.record(api::admin::openapi()); };
  return {"openapi", "Print the OpenAPI description of Carbon's own API", {{.run = print}}};
}

Noun backup_noun() {
  std::vector<Parameter> parameters{required("FILE", "The backup to write")};
  parameters.append_range(server::place_flags());
  parameters.push_back(toggle("--without-store", "Leave the built-in store's files out"));
  parameters.push_back(repeatable("--allow-damaged", "The id of a table that may lack files"));
  parameters.push_back(toggle("--json", "Print JSON, for programs"));
  return {"backup",
          "Write one consistent snapshot of the catalog, which may be serving",
          {{.parameters = parameters, .run = server_commands::back_up}}};
}

Noun restore_noun() {
  std::vector<Parameter> parameters{required("FILE", "The backup to read")};
  parameters.append_range(server::place_flags());
  parameters.push_back(toggle("--json", "Print JSON, for programs"));
  return {"restore",
          "Put a backup into an empty database, of either kind",
          {{.parameters = parameters, .run = server_commands::restore}}};
}

}  // namespace carbon::cli
