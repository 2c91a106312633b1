#include "ontology/propose.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "base/words.h"
#include "ontology/yaml.h"

namespace carbon::ontology {
namespace {

constexpr std::size_t max_proposed_tables = 500;

/// `order_id` for `OrderID` or `order id`.
std::string plain(std::string_view name) {
  std::string text = join(words_in(with_humps_apart(name)), "_");
  std::erase_if(text, [](char c) { return !is_ascii_alnum(c) && c != '_'; });
  return (is_plain_name(text.substr(0, 56)) ? text : "x" + text).substr(0, 56);
}

std::string singular(std::string name) {
  if (name.ends_with("ies")) return name.replace(name.size() - 3, 3, "y");
  const auto ends_with = [&](const char* end) { return name.ends_with(end); };
  if (std::ranges::any_of(std::array{"sses", "xes", "ches", "shes", "tuses"}, ends_with))
    name.resize(name.size() - 2);
  else if (name.size() > 1 && ends_with("s") && std::ranges::none_of(std::array{"ss", "us", "is"}, ends_with))
    name.pop_back();
  return name;
}

std::string plural(const std::string& name) {
  if (name.size() > 1 && name.ends_with('y') && !std::string_view("aeiou").contains(name[name.size() - 2]))
    return name.substr(0, name.size() - 1) + "ies";
  return name + (name.ends_with('s') || name.ends_with('x') || name.ends_with('h') ? "es" : "s");
}

std::string unused(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted.substr(0, 60);
  for (int number = 2; !taken.insert(name).second; ++number) name = fmt::format("{}_{}", wanted.substr(0, 60), number);
  return name;
}

struct Candidate {
  struct Reference {
    std::vector<Column> columns;
    Candidate* target;
  };

  Source source;
  std::string stem;  ///< as in `order`
  std::vector<Column> columns;
  std::vector<Column> key;
  std::vector<connections::Key> declared;
  std::vector<Reference> references;
  std::string type;
  std::set<std::string> names;  ///< of its type's properties and links

  std::vector<Column> named(const std::vector<std::string>& wanted) const {
    std::vector<Column> found;
    for (const std::string& name : wanted) {
      const auto column = std::ranges::find(columns, name, &Column::name);
      if (column == columns.end()) return {};
      found.push_back(*column);
    }
    return found;
  }

  bool refers_by(const Column& column) const {
    return std::ranges::any_of(references, [&](const Reference& each) {
      return std::ranges::contains(each.columns, column.name, &Column::name);
    });
  }

  bool is_link_table() const {
    const auto refers = [&](const Column& column) { return refers_by(column); };
    return references.size() == 2 && (key.empty() || std::ranges::all_of(columns, refers));
  }
};

void collect(const catalog::View& view, ObjectId object, std::vector<Source>& found) {
  const catalog::State& state = view.state();
  const catalog::TablePtr table = state.table(object);
  const catalog::ForeignPtr foreign = state.foreign(object);
  const bool is_table =
      table ? table->kind == catalog::Kind::table : foreign && foreign->kind == catalog::ForeignKind::table;
  if (is_table && view.decide(state.target(object)).visible && !std::ranges::contains(found, object, &Source::id))
    found.push_back({object, table ? table->name : foreign->name});
  const auto go_on = [&](const auto& child) {
    collect(view, child->id, found);
    return found.size() <= max_proposed_tables;
  };
  state.scan_tables(object, "", go_on);
  state.scan_spaces(object, "", go_on);
  state.scan_foreign(object, "", go_on);
}

Result<Candidate> candidate_for(const Source& source, const Tables& tables, const ReadMirror& mirror) {
  Candidate candidate{source, singular(plain(source.name))};
  if (const catalog::Columns* own = tables.columns_of(source)) {
    for (const auto& column : own->index.columns()) {
      if (column.in_collection || !is_single_value(column.field->type)) continue;
      candidate.columns.push_back({column.field->id, column.full_name(), name_of(column.field->type)});
      if (std::ranges::contains(own->outline.schema.identifier_field_ids, column.field->id))
        candidate.key.push_back(candidate.columns.back());
    }
  } else {
    CARBON_ASSIGN(Mirrored seen, mirror(source.id));
    for (const std::string& name : seen.columns) {
      if (const auto type = iceberg_type_for(seen.types.at(name))) candidate.columns.push_back({0, name, *type});
    }
    candidate.declared = std::move(seen.keys);
    const auto primary = std::ranges::find(candidate.declared, "primary", &connections::Key::kind);
    if (primary != candidate.declared.end()) candidate.key = candidate.named(primary->columns);
  }
  for (const std::string& usual : {std::string("id"), candidate.stem + "_id", candidate.stem + "_key"}) {
    const auto found =
        std::ranges::find(candidate.columns, usual, [](const Column& column) { return plain(column.name); });
    if (candidate.key.empty() && found != candidate.columns.end()) candidate.key = {*found};
  }
  return candidate;
}

void find_references(Candidate& from, std::vector<Candidate>& all, const catalog::State& state) {
  const catalog::Path own = state.coordinate_of(from.source.id);
  for (const connections::Key& key : from.declared) {
    const auto is_target = [&](const Candidate& other) {
      return state.coordinate_of(other.source.id) == catalog::Path{own.at(0), key.target.at(0), key.target.at(1)} &&
             std::ranges::equal(other.key, key.target_columns, {}, &Column::name);
    };
    const auto target = key.kind == "foreign" ? std::ranges::find_if(all, is_target) : all.end();
    if (target != all.end() && !from.named(key.columns).empty())
      from.references.push_back({from.named(key.columns), &*target});
  }
  for (const Column& column : from.columns) {
    // The longest name wins, and then the table that is nearer.
    const auto rank = [&](const Candidate& other) {
      const std::string name = '_' + plain(column.name);
      const bool is_own_key = &other == &from && std::ranges::contains(from.key, column.name, &Column::name);
      const bool fits =
          other.key.size() == 1 && !is_own_key && can_join(column.type, other.key[0].type) &&
          (name.ends_with(concat("_", other.stem, "_id")) || name.ends_with(concat("_", other.stem, "_key")));
      return std::pair(fits ? other.stem.size() : 0, state.parent(other.source.id) == state.parent(from.source.id));
    };
    const auto best = std::ranges::max_element(all, {}, rank);
    if (rank(*best).first > 0 && !from.refers_by(column)) from.references.push_back({{column}, &*best});
  }
}

/// A foreign key is left out, since its values tell of objects that a reader may not see.
ObjectType type_for(Candidate& candidate) {
  ObjectType type{
      .name = candidate.type, .table = candidate.source, .key = std::vector<std::string>(candidate.key.size())};
  for (const Column& column : candidate.columns) {
    const auto in_key = std::ranges::find(candidate.key, column.name, &Column::name);
    if (in_key == candidate.key.end() && candidate.refers_by(column)) continue;
    const std::string& name = type.properties.emplace_back(unused(plain(column.name), candidate.names), column).name;
    if (in_key != candidate.key.end()) type.key[static_cast<std::size_t>(in_key - candidate.key.begin())] = name;
    const bool is_title = name == "name" || name == "title" || name == "label" || name.ends_with("_name");
    if (type.title.empty() && is_title) type.title = name;
  }
  return type;
}

std::optional<Link> link_for(Candidate& holder, const Candidate::Reference& reference) {
  Candidate& to = *reference.target;
  Candidate& from = holder.is_link_table() ? *holder.references.front().target : holder;
  if (from.type.empty() || to.type.empty()) return std::nullopt;
  Link link{.from = from.type, .to = to.type, .to_key = reference.columns};
  std::string name = plural(to.type);
  std::string reverse = plural(from.type);
  if (holder.is_link_table()) {
    link.cardinality = Cardinality::many_to_many;
    link.from_key = holder.references.front().columns;
    link.through = holder.source;
  } else {
    const std::string column = plain(reference.columns.front().name);
    const bool has_role = reference.columns.size() == 1 && (column.ends_with("_id") || column.ends_with("_key"));
    name = has_role ? column.substr(0, column.rfind('_')) : to.type;
    if (std::ranges::equal(reference.columns, from.key, {}, &Column::name, &Column::name)) {
      link.cardinality = Cardinality::one_to_one;
      reverse = from.type;
    }
    if (name != to.stem && name != to.type) reverse += "_by_" + name;
  }
  link.name = unused(name, from.names);
  link.reverse = unused(reverse, to.names);
  return link;
}

}  // namespace

Result<std::string> propose(const catalog::Context& context, std::span<const catalog::ObjectName> objects,
                            const ReadMirror& mirror) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  std::vector<Source> sources;
  for (const catalog::ObjectName& object : objects) {
    CARBON_ASSIGN(const access::Target target, find_object(view, object, std::nullopt));
    collect(view, target.id, sources);
  }
  if (sources.size() > max_proposed_tables)
    return bad_request("That is more than {} tables; name fewer", max_proposed_tables);
  if (sources.empty())
    return bad_request("There is no table there. A connection's are known once its mirror is refreshed");
  const auto pointers =
      sources | std::views::transform([](const Source& each) { return &each; }) | std::ranges::to<std::vector>();
  CARBON_ASSIGN(const Tables tables, Tables::of(view, pointers));
  std::vector<Candidate> all;
  for (const Source& source : sources) {
    CARBON_ASSIGN(all.emplace_back(), candidate_for(source, tables, mirror));
  }
  for (Candidate& candidate : all) find_references(candidate, all, view.state());
  Model model;
  std::string remarks;
  std::set<std::string> names;
  for (Candidate& candidate : all) {
    if (candidate.is_link_table()) continue;
    if (candidate.key.empty()) {
      remarks += concat("# ", printable(tables.name_of(candidate.source)), " is left out: no key was found.\n");
      continue;
    }
    candidate.type = unused(candidate.stem, names);
    model.types.push_back(type_for(candidate));
  }
  for (Candidate& candidate : all) {
    for (const auto& reference : std::span(candidate.references).subspan(candidate.is_link_table() ? 1 : 0)) {
      if (std::optional<Link> link = link_for(candidate, reference)) model.links.push_back(*std::move(link));
    }
  }
  return remarks + write_yaml(model, tables);
}

}  // namespace carbon::ontology
