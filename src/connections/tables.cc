#include "connections/tables.h"

#include <algorithm>
#include <map>

#include "auth/authentication.h"
#include "auth/restrictions.h"
#include "base/text.h"
#include "connections/replacement.h"
#include "connections/schema.h"

namespace carbon::connections {
namespace {

using access::Privilege;
using catalog::Foreign;
using catalog::ForeignKind;
using catalog::ForeignPtr;
using catalog::Path;

Failure absent(const Path& coordinate) {
  if (coordinate.size() == 3) return catalog::no_such(catalog::Kind::table, catalog::path_text(coordinate));
  return no_such_namespace("Namespace does not exist: {}", catalog::path_text(coordinate));
}

Result<Listed> find_listed(Origin& origin, const Path& coordinate) {
  CARBON_ASSIGN(const std::vector<Listed> found, origin.tables(coordinate.at(1), coordinate.at(2)));
  if (found.empty()) return absent(coordinate);
  return found.front();
}

Result<Listed> find_permitted(Origin& origin, const Path& coordinate) {
  CARBON_ASSIGN(Listed table, find_listed(origin, coordinate));
  if (origin.table_check()) CARBON_TRY(origin.table_check()(table));
  return table;
}

/// An engine would read one such column for the other.
Result<void> check_names_differ(const Shape& shape, const Path& coordinate) {
  std::map<std::string, std::string> seen;
  for (const Column& column : shape.columns) {
    if (const auto [first, is_new] = seen.try_emplace(to_lower(column.name), column.name); !is_new) {
      return unprocessable("The columns {} and {} of {} differ in letter case alone; rename one in a view there",
                           first->second, column.name, catalog::path_text(coordinate));
    }
  }
  return {};
}

Result<Shape> shape_for(Origin::Login login, const Path& coordinate, const Substitute* substitute) {
  if (substitute != nullptr) {
    if (const Substitute::Feed* feed = substitute->feed_of(coordinate)) return feed->shape;
    substitute->adjust(login);
  }
  CARBON_ASSIGN(const auto origin, Origin::open(std::move(login)));
  return read_shape(*origin, coordinate);
}

/// In Carbon's own name, so that a statement which only reads has no commit.
Result<ObjectId> give_id(const catalog::View& view, const Path& coordinate, const std::string& identity) {
  const catalog::Context& context = view.context();
  const ObjectId connection = view.state().foreign_named({}, coordinate.front())->id;
  ObjectId id;
  CARBON_TRY(context.catalog().states.change(context.tenant().id, [&](catalog::Draft& draft) -> Result<void> {
    ForeignPtr at = draft.state().foreign(connection);
    if (!at) return absent(coordinate);
    const ForeignPtr schema = draft.state().foreign_named(connection, coordinate[1]);
    const ForeignPtr before =
        schema && coordinate.size() == 3 ? draft.state().foreign_named(schema->id, coordinate[2]) : schema;
    at = claim_child(draft, *at, coordinate[1]);
    if (coordinate.size() == 3) at = claim_child(draft, *at, coordinate[2], identity);
    // A first grant is on what the name means now. Later ones join those that are there, and share their fate.
    if (at->identity != identity && !at->is_suspended && draft.state().grants_on(at->id).empty()) {
      Foreign renewed = *at;
      renewed.identity = identity;
      at = draft.put(renewed);
    }
    id = at->id;
    if (at == before) return {};
    draft.record(catalog::system_caller(), {.type = "foreign.enrolled",
                                            .object_id = at->id_text(),
                                            .detail = {{"on", catalog::ObjectName::foreign(coordinate).to_json()}}});
    return {};
  }));
  return id;
}

}  // namespace

Result<Origin::Login> authorize(const catalog::View& view, const Path& coordinate, Privilege needed) {
  const ForeignPtr nearest = view.nearest_foreign(coordinate);
  if (!nearest) return absent(coordinate);
  const auto [held, is_visible, withheld] = view.decide(nearest->target());
  if (!held.has(needed) && !held.has(Privilege::table_read_properties)) {
    view.context().note_refusal(nearest->target(), needed);
    return absent(coordinate);
  }
  const bool is_screened = catalog::applies_policies(view.context()) && withheld.value_or({}).has(needed);
  CARBON_TRY(view.require(nearest->target(), is_screened ? Privilege::table_read_properties : needed));
  CARBON_ASSIGN(Origin::Login login, login_for(view.context().catalog(), *view.tenant(),
                                               *view.state().foreign_named({}, coordinate.front())));
  if (login.settings.suspend_grants) login.check_table = check_for_replacement(view, nearest, needed);
  return login;
}

Result<Shape> read_shape(Origin& origin, const Path& coordinate) {
  CARBON_ASSIGN(const Listed table, find_permitted(origin, coordinate));
  CARBON_ASSIGN(Shape shape, origin.shape_of(table));
  if (shape.columns.empty())
    return unprocessable("{} has no column that its connection's user can see", catalog::path_text(coordinate));
  return shape;
}

Result<Shape> lock_and_read_shape(Origin& origin, const Path& coordinate) {
  // Before the lock too, whose errors would tell of a table that is not the caller's.
  CARBON_ASSIGN(const Listed table, find_permitted(origin, coordinate));
  CARBON_TRY(origin.lock(table));
  return read_shape(origin, coordinate);
}

Result<LoadedForeign> load_table(const catalog::Context& context, const Path& coordinate,
                                 const Substitute* substitute) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(Origin::Login login, authorize(view, coordinate, Privilege::table_read_data));
  CARBON_ASSIGN(Shape shape, shape_for(std::move(login), coordinate, substitute));
  CARBON_TRY(check_names_differ(shape, coordinate));
  const ForeignPtr known = view.nearest_foreign(coordinate);
  CARBON_ASSIGN(const ObjectId id,
                known->kind == ForeignKind::table ? known->id : give_id(view, coordinate, shape.table.identity));
  LoadedForeign loaded{std::move(shape), id};
  if (view.is_restricted(id)) {
    CARBON_ASSIGN(loaded.screening, catalog::screening_of(view, id));
    const access::Restriction& restriction = loaded.screening->restriction;
    if (const Result<void> fits = check_fit(restriction, loaded.shape); !fits)
      return forbidden("{} may not read {}, since {} cannot be applied. {}", context.caller().name,
                       catalog::path_text(coordinate), access::titles_of(restriction.policies), fits.error().message);
  }
  CARBON_TRY(context.catalog().engine_operations.note_table(
      context.caller(), {.id = id, .restriction = catalog::restriction_key(view, id)}, context.blocking()));
  return loaded;
}

Result<std::vector<std::string>> list_names(const catalog::Context& context, const Path& coordinate) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const ForeignPtr connection, view.find_foreign({coordinate.front()}, std::nullopt));
  CARBON_ASSIGN(const auto origin, login_for(context.catalog(), *view.tenant(), *connection).and_then(Origin::open));
  std::vector<std::string> names;
  if (coordinate.size() == 1) {
    CARBON_ASSIGN(names, origin->schemas());
  } else {
    CARBON_ASSIGN(const std::vector<Listed> tables, origin->tables(coordinate[1], std::nullopt));
    for (const Listed& table : tables) {
      if (table.is_readable) names.push_back(table.name);
    }
  }
  std::erase_if(names, [&](const std::string& name) {
    Path path = coordinate;
    path.push_back(name);
    const ForeignPtr nearest = view.nearest_foreign(path);
    const access::Decision decision = view.decide(nearest->target());
    const bool is_it = view.state().coordinate_of(nearest->id) == path;
    return is_it ? !decision.visible : !decision.held.has(Privilege::table_read_properties);
  });
  std::ranges::sort(names);
  return names;
}

Result<void> enroll(const catalog::Context& context, const catalog::ObjectName& on, Privilege needed) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  const auto id = on.table.and_then(tenancy::parse_table_id);
  const Path coordinate = on.connection ? on.coordinate() : view.state().coordinate_of(id.value_or(ObjectId{}));
  const ForeignPtr nearest = view.nearest_foreign(coordinate);
  // A refusal is for the use case to word.
  if (coordinate.size() < 2 || !nearest || !view.decide(nearest->target()).held.has(needed)) return {};
  const bool has_id = view.state().coordinate_of(nearest->id) == coordinate;
  const bool is_first_grant = needed == Privilege::catalog_manage_access && nearest->kind == ForeignKind::table &&
                              view.state().grants_on(nearest->id).empty();
  if (has_id && !is_first_grant) return {};

  const auto found = [&] -> Result<Listed> {
    CARBON_ASSIGN(const auto origin, authorize(view, coordinate, needed).and_then(Origin::open));
    if (coordinate.size() == 3) return find_listed(*origin, coordinate);
    CARBON_ASSIGN(const std::vector<std::string> schemas, origin->schemas());
    if (!std::ranges::contains(schemas, coordinate[1])) return absent(coordinate);
    return Listed();
  }();
  // What has an id can be governed while its origin is down.
  if (!found) return has_id ? Result<void>() : Failure(found.error());
  if (found->hides_text && needed == Privilege::catalog_manage_access &&
      Settings::of(*view.state().foreign_named({}, coordinate.front())).suspend_grants) {
    return bad_request(
        "Carbon would not notice if the view {} were redefined; give the connection's user SHOW VIEW on it",
        catalog::path_text(coordinate));
  }
  CARBON_TRY(give_id(view, coordinate, found->identity));
  return {};
}

ForeignPtr claim_child(catalog::Draft& draft, const Foreign& parent, const std::string& name,
                       const std::string& identity) {
  if (ForeignPtr known = draft.state().foreign_named(parent.id, name)) return known;
  const ForeignKind kind = parent.kind == ForeignKind::connection ? ForeignKind::schema : ForeignKind::table;
  return draft.put(
      Foreign{.id = ObjectId::random(), .parent = parent.id, .kind = kind, .name = name, .identity = identity});
}

}  // namespace carbon::connections
