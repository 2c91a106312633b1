#include "mirror/resolve.h"

#include <ranges>

#include "auth/context.h"
#include "mirror/browse.h"

namespace carbon::mirror {
namespace {

using access::Privilege;
using catalog::Foreign;
using catalog::ForeignPtr;

Result<void> check_may_touch_grants(const catalog::View& view, const Foreign& object) {
  return view.state().grants_on(object.id).empty() ? Result<void>()
                                                   : view.require(object.target(), Privilege::catalog_manage_access);
}

/// Its columns' tags, or its own policies, may be all that restricts it.
Result<void> check_may_drop_labels(const catalog::View& view, const Foreign& object) {
  if (object.kind != catalog::ForeignKind::table || view.state().policies_on(object.id).empty()) return {};
  return view.require(object.target(), Privilege::catalog_manage_access).transform_error([](Error error) {
    error.message.insert(0, "This would delete a policy, or a tag that one follows. ");
    return error;
  });
}

Result<void> forget_all(catalog::Change& change, const ForeignPtr& top) {
  std::vector<ForeignPtr> all = change.state().foreign_below(top->id);
  all.insert(all.begin(), top);
  for (const ForeignPtr& object : all) {
    CARBON_TRY(check_may_touch_grants(change, *object));
    CARBON_TRY(check_may_drop_labels(change, *object));
  }
  for (const ForeignPtr& object : all | std::views::reverse) change.draft().erase(*object);
  return {};
}

/// Whether there was anything to settle.
Result<bool> settle(catalog::Change& change, const ForeignPtr& object, const Entry& before, Resolution how) {
  catalog::Draft& draft = change.draft();
  const bool discards = how == Resolution::discard;
  if (before.is_gone() && discards) {
    CARBON_TRY(forget_all(change, object));
    return true;
  }
  Entry entry = before;
  entry.presence = before.is_gone() ? Presence::gone_accepted : Presence::known;
  const bool drops_labels = discards && *change.state().labels(object->id) != catalog::Labels();
  if (drops_labels) {
    CARBON_TRY(change.require(object->target(), object->kind == catalog::ForeignKind::table
                                                    ? Privilege::table_write_properties
                                                    : Privilege::namespace_create));
    CARBON_TRY(check_may_drop_labels(change, *object));
    draft.put(object->id, {});
  }
  entry.accepted_labels = digest_of(*change.state().labels(object->id));
  if (before.is_replaced && !before.is_gone()) {
    CARBON_TRY(check_may_touch_grants(change, *object));
    if (discards) draft.erase_grants_on(object->id);
    Foreign renewed = *object;
    renewed.identity = before.identity;
    renewed.is_suspended = entry.is_replaced = false;
    draft.put(renewed);
  }
  if (!before.changes.empty()) {
    const auto read = std::bind_front(read_details, std::ref(draft.transaction()), draft.tenant(), object->id);
    CARBON_ASSIGN(const Details origin, read(Side::origin));
    CARBON_ASSIGN(const Details base, read(Side::base));
    CARBON_ASSIGN(const Details former, read(Side::former));
    store(draft, object->id, Side::former,
          {labelled_losses(std::array{base, former}, origin, *change.state().labels(object->id))});
    store(draft, object->id, Side::base, origin);
    entry.base_comment = entry.comment;
    entry.changes.clear();
  }
  if (entry != before) store(draft, *object, entry);
  return drops_labels || entry != before;
}

}  // namespace

Result<std::int64_t> resolve(const catalog::Context& context, const catalog::ObjectName& on, Resolution how,
                             bool with_all_below, const std::optional<std::string>& version) {
  if (with_all_below && how != Resolution::accept)
    return bad_request("Discard objects one by one, since that deletes what people have written");
  return context.change<std::int64_t>([&](catalog::Change& change) -> Result<std::int64_t> {
    CARBON_ASSIGN(const ForeignPtr top, find_visible(change, on));
    CARBON_TRY(change.require(top->target(), Privilege::connection_manage));
    const json::Object named = object_name(change, top->id).to_json();
    std::vector<ForeignPtr> objects =
        with_all_below ? change.state().foreign_below(top->id) : std::vector<ForeignPtr>();
    if (top->kind != catalog::ForeignKind::connection) objects.push_back(top);
    if (objects.empty() && !with_all_below)
      return bad_request("Name a schema or a table of the connection, or accept all, as with --all");
    CARBON_ASSIGN(const auto entries, read_entries(change.draft().transaction(), context.tenant().id, objects));
    std::int64_t count = 0;
    for (const auto& [object, entry] : std::views::zip(objects, entries)) {
      if (version && object == top && version_of(entry.value_or(Entry())) != *version)
        return commit_failed("A refresh has since found something else; look again");
      if (object->is_suspended && !(entry && (entry->is_replaced || entry->is_gone()))) {
        return bad_request("A query found {0} replaced; see by what with `carbon mirror refresh {0}` first",
                           catalog::path_text(change.state().coordinate_of(object->id)));
      }
      CARBON_ASSIGN(const bool is_settled, entry ? settle(change, object, *entry, how) : false);
      if (is_settled) ++count;
    }
    if (count > 0)
      change.record({.type = "foreign.resolved",
                     .object_id = top->id_text(),
                     .detail = {{"on", named}, {"action", resolution_names[how]}, {"objects", count}}});
    return count;
  });
}

Result<void> delete_connection(const catalog::Context& context, const std::string& name) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const ForeignPtr connection, change.find_foreign({name}, Privilege::connection_manage));
    change.record({.type = "connection.deleted",
                   .object_id = connection->id_text(),
                   .detail = {{"on", json::Object{{"connection", name}}}}});
    return forget_all(change, connection);
  });
}

}  // namespace carbon::mirror
