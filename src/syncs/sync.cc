#include "syncs/sync.h"

#include "base/codec.h"
#include "base/dotted.h"
#include "database/columns.h"

namespace carbon::syncs {
namespace {

std::int64_t usual_interval_seconds(Mode mode) {
  if (mode == Mode::cdc) return 5;
  return mode == Mode::full ? 3600 : 60;
}

}  // namespace

Result<void> Definition::validate() {
  interval_seconds = interval_seconds.value_or(usual_interval_seconds(mode));
  CARBON_ASSIGN(const Levels into, parse_dotted(to));
  if (cursor.has_value() != (mode == Mode::cursor))
    return bad_request("The mode cursor needs a cursor column, and no other takes one");
  if (publication && mode != Mode::cdc) return bad_request("Only the mode cdc takes a publication");
  if (mode == Mode::files) {
    if (!from.starts_with("s3://")) return bad_request("A sync of files is from a prefix, as in s3://bucket/landing");
    if (into.size() < 2) return bad_request("A sync of files is to a table, as in shop.orders");
    if (replace || !except.empty() || (copy_options && (copy_options->force || copy_options->mode)))
      return bad_request(
          "A sync of files appends each file once, so it takes no replace, except, force or mode of loading");
    return {};
  }
  if (format_options || copy_options) return bad_request("Only the mode files takes options for files");
  const Result<Levels> levels = parse_dotted(from);
  if (!levels || levels->size() < 2 || levels->size() > 3)
    return bad_request(
        "A sync is from CONNECTION.SCHEMA or CONNECTION.SCHEMA.TABLE, not \"{}\"; a prefix needs the mode files", from);
  if (levels->size() == 3 && !except.empty()) return bad_request("Only a sync of a schema leaves tables out");
  return {};
}

catalog::Path Definition::origin() const { return parse_dotted(from).value(); }
catalog::Path Definition::target() const { return parse_dotted(to).value(); }

loading::CopyInto Definition::copy_into() const {
  return {catalog::TypedName::exactly(target()), {from}, format_options.value_or({}), copy_options.value_or({})};
}

catalog::Path Sync::coordinate_of(const std::string& table) const {
  catalog::Path path = definition.origin();
  path.resize(2);
  path.push_back(table);
  return path;
}

const database::Mapping<Sync>& mapping() {
  static const database::Mapping<Sync> syncs("syncs", 1,
                                             {{"id", &Sync::id},
                                              {"name", &Sync::name},
                                              database::in_json("definition", &Sync::definition),
                                              {"connection_id", &Sync::connection},
                                              {"owner_id", &Sync::owner_id},
                                              {"owner", &Sync::owner},
                                              {"claims", &Sync::claims},
                                              {"created_ms", &Sync::created_ms},
                                              {"state", &Sync::state},
                                              {"wants_copy", &Sync::wants_copy},
                                              database::in_json("position", &Sync::position),
                                              {"version", &Sync::version},
                                              {"current_ms", &Sync::current_ms},
                                              {"slot_bytes", &Sync::slot_bytes},
                                              {"error", &Sync::error},
                                              {"note", &Sync::note}});
  return syncs;
}

Result<void> advance(catalog::Draft& draft, const Sync& sync, Uuid before) {
  const database::Statement select{"SELECT 1 FROM syncs WHERE tenant_id = $1 AND id = $2 AND version = $3",
                                   {draft.tenant(), sync.id, before}};
  CARBON_ASSIGN(const database::Rows rows, draft.transaction().run(select));
  if (rows.empty()) return canceled("The sync {} has been changed meanwhile", sync.name);
  draft.write(
      {"UPDATE syncs SET state = $3, wants_copy = $4, position = $5, version = $6, current_ms = $7, error = $8, note = "
       "$9 WHERE tenant_id = $1 AND id = $2",
       {draft.tenant(), sync.id, state_names[sync.state], sync.wants_copy, json::serialize(json::write(sync.position)),
        sync.version, sync.current_ms, sync.error, sync.note}});
  return {};
}

Failure cannot_follow(std::string reason) {
  return Failure({ErrorKind::unprocessable, std::move(reason), Cause::cannot_follow});
}

}  // namespace carbon::syncs
