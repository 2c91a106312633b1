#include "pipelines/authors.h"

#include "auth/authentication.h"

namespace carbon::pipelines {
namespace {

/// Empty if it has changed the meaning of no name. A new table has only what its maker has put there.
std::string_view deed_in(const catalog::Table& after, const ledger::Entry& entry) {
  if (after.stage != catalog::Stage::live) return "";
  if (entry.type.empty()) return "named";
  if (after.kind != catalog::Kind::view) return "";
  const json::Value* updates = entry.type == "view.committed" ? entry.detail.if_contains("updates") : nullptr;
  return updates == nullptr || std::ranges::contains(updates->as_array(), json::Value("set-current-view-version"))
             ? "defined"
             : "";
}

bool may_read(const catalog::View& author, const Read& read) {
  return read.kind == Read::Kind::view || read.kind == Read::Kind::mapping ||
         author.decide(author.state().target(read.table.id)).held.has(access::Privilege::table_read_data);
}

Result<bool> is_fit(const catalog::Context& context, const std::string& claims, const MaterializedView& view,
                    const Read& changed, std::span<const Read> reads, const sql::Shape& shape) {
  const Result<catalog::Context> own =
      Principal{.claims = claims}.context(context.catalog(), context.tenant().id, refresh_channel);
  if (failed_with(own, ErrorKind::forbidden)) return false;
  CARBON_ASSIGN(const catalog::View author, own.and_then(&catalog::Context::view));
  const Principal& principal = view.settings.principal;
  if (speaks_for(author, principal.id, principal.service)) return true;
  const catalog::TablePtr table = author.state().table(changed.table.id);
  if (changed.kind != Read::Kind::view)
    return may_read(author, changed) || (table && table->created_by == own->caller().id());
  return !shape.reads_catalog && std::ranges::all_of(reads, std::bind_front(may_read, std::cref(author)));
}

}  // namespace

void note_author(catalog::Change& change, const catalog::Table& after, const ledger::Entry& entry) {
  const std::string_view deed = deed_in(after, entry);
  const identity::Caller& caller = change.context().caller();
  if (deed.empty()) return;
  change.draft().write(
      {"INSERT INTO name_authors (tenant_id, table_id, deed, seq, author, claims) VALUES ($1, $2, $3, $4, $5, $6)"
       " ON CONFLICT (tenant_id, table_id, deed) DO UPDATE SET seq = $4, author = $5, claims = $6",
       {change.draft().tenant(), after.id, deed, change.state().revision.seq, caller.name,
        catalog::stored_claims(caller)}});
}

Result<std::optional<std::string>> find_unfit_author(const catalog::Context& context, const MaterializedView& view,
                                                     std::span<const Read> reads, const sql::Shape& shape) {
  for (const Read& read : reads) {
    const auto is_same = [&](const Read& old) {
      return old.table == read.table && old.name == read.name &&
             (read.kind != Read::Kind::view || old.form == read.form);
    };
    if (read.kind == Read::Kind::mapping || std::ranges::any_of(view.position.reads, is_same)) continue;
    CARBON_ASSIGN(const database::Rows authors,
                  context.catalog().database.read(
                      {"SELECT author, claims FROM name_authors WHERE tenant_id = $1 AND table_id = $2 AND seq > $3",
                       {context.tenant().id, read.table.id, view.position.seq}}));
    for (const database::Row& author : authors) {
      CARBON_ASSIGN(const bool fits, is_fit(context, author[1].text(), view, read, reads, shape));
      if (!fits) return author[0].text();
    }
  }
  return std::nullopt;
}

}  // namespace carbon::pipelines
