#include "quality/checks.h"

#include <algorithm>

#include "auth/authentication.h"
#include "base/codec.h"
#include "base/text.h"
#include "quality/checker.h"
#include "quality/gates.h"
#include "quality/tiers.h"
#include "tables/labels.h"

namespace carbon::quality {
namespace {

using access::Privilege;
using catalog::Kind;

constexpr std::size_t max_checks_per_table = 200;

std::vector<json::Text> column_names(const catalog::Columns& columns, std::span<const std::int32_t> ids) {
  std::vector<json::Text> names;
  for (const std::int32_t id : ids) {
    const catalog::Columns::Column* column = columns.index.find(id);
    names.emplace_back(column != nullptr ? catalog::Columns::title_of(*column) : "");
  }
  return names;
}

/// An engine's error may quote a value of any table that the statement reads.
bool may_see_cause(const catalog::View& view, const Check& check) {
  const auto may_read = [&](ObjectId id) {
    return view.decide(view.state().target(id)).held.has(Privilege::table_read_data);
  };
  if (view.context().caller().id() == check.owner_id || may_read({})) return true;
  return check.rule.kind != CheckKind::sql && may_read(check.table) &&
         may_read(check.rule.parent.value_or(check.table));
}

ShownVerdict describe(const Verdict& verdict, bool with_cause) {
  return {verdict.check,
          verdict.snapshot_id,
          verdict.outcome,
          verdict.count,
          verdict.settled_by,
          verdict.message,
          with_cause ? verdict.cause : std::nullopt,
          verdict.time_ms};
}

/// Nothing if the caller cannot see it.
Result<std::optional<ShownCheck::Parent>> parent_of(const catalog::View& view, const Rule& rule) {
  const catalog::TablePtr parent = rule.parent ? view.state().table(*rule.parent) : nullptr;
  if (!parent || parent->stage != catalog::Stage::live || !view.decide(parent->target()).visible) return std::nullopt;
  CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::of(view.context(), *parent));
  return ShownCheck::Parent{view.name_of(*parent), parent->id_text(), column_names(columns, rule.parent_fields)};
}

Result<ShownCheck> describe(const catalog::View& view, const catalog::Columns& columns, const Check& check) {
  // Its bounds and values say what the table holds.
  const Rule rule =
      !view.is_restricted(check.table) ? check.rule : Rule{.kind = check.rule.kind, .fields = check.rule.fields};
  const Verdict* current = check.current(view.state(), view.context().catalog().clock.now_ms());
  const auto fields = rule.kind == CheckKind::sql ? std::vector<std::int32_t>() : rule.fields;
  CARBON_ASSIGN(const auto parent, parent_of(view, rule));
  const auto verdict = check.latest.transform([&](const Verdict& latest) {
    return describe(shown_to(view, check.table, &check, latest), may_see_cause(view, check));
  });
  return ShownCheck{check.name,
                    rule.kind,
                    column_names(columns, fields),
                    fields,
                    rule.min,
                    rule.max,
                    rule.values,
                    parent,
                    rule.max_age_seconds,
                    rule.predicate,
                    check.tier,
                    check.on_failure,
                    check.owner,
                    current != nullptr ? outcome_names[current->outcome] : "pending",
                    verdict};
}

/// As in `not_null_email`, and with a number if that is taken.
std::string free_name(const Check& check, const catalog::Columns& columns, const database::Rows& taken) {
  std::string base(check_kinds[check.rule.kind]);
  for (const std::int32_t id : check.rule.kind == CheckKind::sql ? std::vector<std::int32_t>() : check.rule.fields) {
    const std::string& column = columns.index.find(id)->field->name;
    if (base.size() + column.size() < 100 && is_slug(to_lower(column))) base += '_' + column;
  }
  std::string name = base;
  const auto has_it = [&](const database::Row& row) { return row[0].text() == name; };
  for (int number = 2; std::ranges::any_of(taken, has_it); ++number) name = fmt::format("{}_{}", base, number);
  return name;
}

Result<void> find_as_owner(const catalog::View& view, ObjectId table) {
  CARBON_TRY(view.find_table(Kind::table, table, Privilege::table_write_properties));
  CARBON_TRY(view.find_table(Kind::table, table, Privilege::table_read_data));
  return {};
}

Result<Check> check_of(const catalog::View& view, ObjectId table, const catalog::Columns& columns,
                       const NewCheck& request) {
  const identity::Caller& caller = view.context().caller();
  Check check{.table = table,
              .name = request.name.value_or(""),
              .tier = tier_of(request.tier),
              .owner = caller.name,
              .owner_id = caller.id(),
              .claims = catalog::stored_claims(caller),
              .on_failure = request.on_failure};
  CARBON_ASSIGN(check.rule, parse_rule(view, columns, request));
  CARBON_TRY(check_effect(request.kind, request.on_failure));
  if (request.name) CARBON_TRY(catalog::check_name("check", check.name, view.context().limits(), "/"));
  return check;
}

Result<database::Rows> names_taken(catalog::Draft& draft, ObjectId table) {
  return draft.transaction().run(
      {"SELECT name FROM checks WHERE tenant_id = $1 AND table_id = $2", {draft.tenant(), table}});
}

Result<void> store_check(catalog::Change& change, const Check& check, const database::Rows& taken) {
  if (std::ranges::contains(taken, check.name, [](const database::Row& row) { return row[0].text(); }))
    return already_exists("The table already has a check {}", check.name);
  if (taken.size() >= max_checks_per_table)
    return bad_request("A table can have at most {} checks", max_checks_per_table);
  const auto tier = check.tier.transform([](catalog::Tier each) { return catalog::tier_names[each]; });
  change.record(*change.state().table(check.table), "check.added",
                {{"check", check.name}, {"kind", check_kinds[check.rule.kind]}, {"tier", json::write(check.tier)}});
  change.draft().write(
      {"INSERT INTO checks (tenant_id, table_id, name, rule, parent_id, tier, owner, owner_id, claims, seq, on_failure)"
       " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
       {change.draft().tenant(), check.table, check.name, rule_text(check.rule), check.rule.parent, tier, check.owner,
        check.owner_id, check.claims, change.state().revision.seq, on_failure_names[check.on_failure]}});
  return {};
}

void erase_check(catalog::Change& change, ObjectId table, const std::string& name) {
  const database::Row key{change.draft().tenant(), table, name};
  change.draft().write({"DELETE FROM checks WHERE tenant_id = $1 AND table_id = $2 AND name = $3", key});
  change.draft().write({"DELETE FROM verdicts WHERE tenant_id = $1 AND table_id = $2 AND check_name = $3", key});
  change.record(*change.state().table(table), "check.removed", {{"check", name}});
}

Result<void> tell_of_gate(catalog::Change& change, ObjectId table, std::string_view check,
                          catalog::Dependents::Gate gate) {
  return change.context().catalog().dependents->follow_gate(change, *change.state().table(table), check, gate);
}

}  // namespace

Result<ShownCheck> add_check(const catalog::Context& context, ObjectId table, const NewCheck& request) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(find_as_owner(view, table));
  CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::of(context, *view.state().table(table)));
  CARBON_ASSIGN(Check check, check_of(view, table, columns, request));
  CARBON_TRY(context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_TRY(find_as_owner(change, table));
    CARBON_ASSIGN(const database::Rows taken, names_taken(change.draft(), table));
    check.name = request.name.value_or(free_name(check, columns, taken));
    CARBON_TRY(store_check(change, check, taken));
    queue_now(change, table, Again::no);
    if (check.on_failure == OnFailure::warn) return {};
    return tell_of_gate(change, table, check.name, catalog::Dependents::Gate::added);
  }));
  return describe(view, columns, check);
}

Result<void> remove_check(const catalog::Context& context, ObjectId table, const std::string& name) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_TRY(change.find_table(Kind::table, table, Privilege::table_write_properties));
    CARBON_ASSIGN(const database::Rows found,
                  change.draft().transaction().run(
                      {"SELECT on_failure FROM checks WHERE tenant_id = $1 AND table_id = $2 AND name = $3",
                       {context.tenant().id, table, printable(name)}}));
    if (found.empty()) return not_found("The table has no check {}", name);
    erase_check(change, table, printable(name));
    if (on_failure_names.parse(found[0][0].text()) == OnFailure::warn) return {};
    return tell_of_gate(change, table, name, catalog::Dependents::Gate::removed);
  });
}

Result<void> replace_checks(catalog::Change& change, const catalog::Table& table, std::span<const std::string> old,
                            std::span<const NewCheck> requests) {
  CARBON_ASSIGN(database::Rows taken, names_taken(change.draft(), table.id));
  for (const std::string& name : old) {
    if (std::erase_if(taken, [&](const database::Row& row) { return row[0].text() == name; }) > 0)
      erase_check(change, table.id, name);
  }
  if (requests.empty()) return {};
  CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::in(change, table));
  for (const NewCheck& request : requests) {
    CARBON_ASSIGN(const Check check, check_of(change, table.id, columns, request));
    CARBON_TRY(store_check(change, check, taken));
    taken.push_back({check.name});
  }
  queue_now(change, table.id, Again::no);
  return {};
}

Result<void> request_checks(const catalog::Context& context, ObjectId table) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_TRY(change.find_table(Kind::table, table, Privilege::table_write_properties));
    change.record(*change.state().table(table), "check.requested", {});
    queue_now(change, table, Again::yes);
    return {};
  });
}

Result<Quality> quality_of(const catalog::Context& context, ObjectId table) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const catalog::TablePtr found, view.find_table(Kind::table, table, std::nullopt));
  CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::of(context, *found));
  // Before the verdicts, so that a run which is shown as over has left all of its own.
  CARBON_ASSIGN(const bool is_running, is_queued(context.catalog(), context.tenant().id, table));
  CARBON_ASSIGN(const std::vector<Check> checks, read_checks(context.catalog().database, context.tenant().id, table));
  std::vector<ShownCheck> shown;
  for (const Check& check : checks) {
    CARBON_ASSIGN(shown.emplace_back(), describe(view, columns, check));
  }
  CARBON_ASSIGN(const auto tier, standing_of(view, *found, checks));
  return Quality{found->facts.snapshot_id, is_running, tier, shown};
}

Result<catalog::Page<ShownVerdict>> list_verdicts(const catalog::Context& context, ObjectId table,
                                                  const catalog::PageRequest& request) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(view.find_table(Kind::table, table, std::nullopt));
  const std::optional<std::int64_t> before = request.after.empty() ? INT64_MAX : parse_integer(request.after);
  if (!before) return catalog::bad_cursor();
  database::Database& database = context.catalog().database;
  CARBON_ASSIGN(const std::vector<Check> checks, read_checks(database, context.tenant().id, table));
  CARBON_ASSIGN(const auto verdicts, read_verdicts(database, context.tenant().id, table, *before, request.limit + 1));
  catalog::Page<ShownVerdict> page(request);
  for (const Verdict& verdict : verdicts) {
    const auto check = std::ranges::find(checks, verdict.check, &Check::name);
    const Verdict shown = shown_to(view, table, check != checks.end() ? &*check : nullptr, verdict);
    page.add(describe(shown, check != checks.end() && may_see_cause(view, *check)), std::to_string(verdict.seq));
  }
  return page;
}

}  // namespace carbon::quality
