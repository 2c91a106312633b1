#include "connections/replacement.h"

#include "auth/authentication.h"
#include "auth/object_name.h"
#include "base/log.h"
#include "connections/tables.h"

namespace carbon::connections {
namespace {

/// `known` is the table as it was before the origin was asked.
Result<void> suspend_grants(const catalog::Context& context, const catalog::Foreign& known) {
  if (context.platform().setup().settings.paused) return {};
  return context.catalog().states.change(context.tenant().id, [&](catalog::Draft& draft) -> Result<void> {
    const catalog::ForeignPtr now = draft.state().foreign(known.id);
    // Someone may have accepted the replacement meanwhile.
    if (!now || now->is_suspended || now->identity != known.identity) return {};
    catalog::Foreign suspended = *now;
    suspended.is_suspended = true;
    draft.put(suspended);
    const json::Object on = catalog::ObjectName::foreign(draft.state().coordinate_of(known.id)).to_json();
    draft.record(catalog::system_caller(),
                 {.type = "foreign.suspended", .object_id = known.id_text(), .detail = {{"on", on}}});
    return {};
  });
}

}  // namespace

Origin::TableCheck check_for_replacement(const catalog::View& view, const catalog::ForeignPtr& table,
                                         access::Privilege needed) {
  if (table->kind != catalog::ForeignKind::table || table->is_suspended || view.state().grants_on(table->id).empty())
    return nullptr;
  return [context = view.context(), state = view.state(), actor = view.actor(), table,
          needed](const Listed& found) -> Result<void> {
    if (found.identity == table->identity) return {};
    // The decision below does not depend on it, and the next check tries again.
    if (const Result<void> stored = suspend_grants(context, *table); !stored) log::error(stored.error().message);
    catalog::Foreign suspended = *table;
    suspended.is_suspended = true;
    const auto without_grants = std::make_shared<catalog::State>(state);
    without_grants->put(suspended);
    CARBON_TRY(authorize({context, without_grants, actor}, state.coordinate_of(table->id), needed));
    return {};
  };
}

}  // namespace carbon::connections
