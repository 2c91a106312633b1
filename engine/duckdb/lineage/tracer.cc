#include "engine/duckdb/lineage/tracer.h"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_create_table.hpp>
#include <duckdb/planner/operator/logical_cte.hpp>
#include <duckdb/planner/operator/logical_cteref.hpp>
#include <duckdb/planner/operator/logical_expression_get.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_insert.hpp>
#include <duckdb/planner/operator/logical_merge_into.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>
#include <duckdb/planner/operator/logical_update.hpp>

#include "engine/duckdb/catalog/table_entry.h"
#include "engine/duckdb/foreign_scan.h"
#include "engine/duckdb/lineage/origins.h"
#include "engine/duckdb/scan/columns.h"
#include "engine/duckdb/scan/scan.h"

namespace carbon::engine::duck {
namespace {

using duckdb::ColumnBinding;
using duckdb::LogicalOperator;
using Bindings = duckdb::vector<ColumnBinding>;

/// For each table that has a part in an operator's rows: the bindings that are keys of it, each with its field's id.
/// See access::Derivation::Key.
using Keys = std::map<ObjectId, duckdb::column_binding_map_t<std::int32_t>>;

Keys without_keys(Keys keys) {
  for (auto& own : std::views::values(keys)) own.clear();
  return keys;
}

/// Each of `to` has the value of the one at its place in `from`, if there is one.
Keys moved(const Keys& keys, const std::vector<std::optional<ColumnBinding>>& from, const Bindings& to) {
  Keys now = without_keys(keys);
  for (const auto& [table, own] : keys) {
    for (const auto& [before, after] : std::views::zip(from, to)) {
      if (before && own.contains(*before)) now[table][after] = own.at(*before);
    }
  }
  return now;
}

Keys moved(const Keys& keys, const Bindings& from, const Bindings& to) {
  return moved(keys, std::vector<std::optional<ColumnBinding>>(from.begin(), from.end()), to);
}

Keys moved(const Keys& keys, const duckdb::vector<ExpressionPtr>& from, const Bindings& to) {
  std::vector<std::optional<ColumnBinding>> copied;
  copied.reserve(from.size());
  for (const ExpressionPtr& expression : from) copied.push_back(copied_by(*expression));
  return moved(keys, copied, to);
}

/// Of rows that come from either.
void add_branch(Keys& all, const Keys& branch) {
  for (const auto& [table, own] : branch) {
    const auto [known, is_new] = all.try_emplace(table, own);
    std::erase_if(known->second,
                  [&](const auto& key) { return !own.contains(key.first) || own.at(key.first) != key.second; });
  }
}

/// Of rows that are made of one from each.
void add_side(Keys& all, const Keys& side) {
  for (const auto& [table, own] : side) {
    if (const auto [known, is_new] = all.try_emplace(table, own); !is_new) known->second.clear();
  }
}

class Tracer {
 public:
  Trace of(LogicalOperator& plan) && {
    visit(plan);
    if (!writes_) use(plan.GetColumnBindings());
    for (auto& [table, names] : read_) trace_.reads.emplace_back(table, std::vector(std::from_range, names));
    for (const Traced& each : origins_.exposed) trace_.exposed.emplace(each.table, each.field->id);
    return std::move(trace_);
  }

 private:
  struct Shared {
    Bindings bindings;
    Keys keys;
  };

  void use(const Origins& origins) {
    for (const Traced& each : origins) read_[each.table].insert(each.name);
  }

  Origins use(const Bindings& bindings) {
    Origins all;
    for (const ColumnBinding binding : bindings) all.insert_range(origins_[binding]);
    use(all);
    return all;
  }

  Origins use_expressions(LogicalOperator& node) {
    Origins all;
    duckdb::LogicalOperatorVisitor::EnumerateExpressions(
        node, [&](ExpressionPtr* expression) { all.merge(origins_.of(**expression)); });
    use(all);
    return all;
  }

  void define(const duckdb::vector<ExpressionPtr>& expressions, std::span<const ColumnBinding> bindings) {
    for (const auto& [expression, binding] : std::views::zip(expressions, bindings))
      origins_[binding] = origins_.of(*expression);
  }

  /// Gives whether any has gained an origin.
  bool add_origins(const Bindings& from, const Bindings& to) {
    bool has_gained = false;
    for (const auto& [before, after] : std::views::zip(from, to)) {
      const std::size_t had = origins_[after].size();
      origins_[after].insert_range(Origins(origins_[before]));
      has_gained = has_gained || origins_[after].size() > had;
    }
    return has_gained;
  }

  Keys visit(LogicalOperator& node) {
    using enum duckdb::LogicalOperatorType;
    switch (node.type) {
      case LOGICAL_GET: return visit_scan(node.Cast<duckdb::LogicalGet>());
      case LOGICAL_PROJECTION: {
        const Keys keys = visit(*node.children[0]);
        define(node.expressions, node.GetColumnBindings());
        return moved(keys, node.expressions, node.GetColumnBindings());
      }
      case LOGICAL_FILTER:
      case LOGICAL_ORDER_BY:
      case LOGICAL_LIMIT:
      case LOGICAL_SAMPLE:
      case LOGICAL_DISTINCT: {
        Keys keys = visit(*node.children[0]);
        use_expressions(node);
        return keys;
      }
      case LOGICAL_AGGREGATE_AND_GROUP_BY: return visit_aggregate(node.Cast<duckdb::LogicalAggregate>());
      case LOGICAL_WINDOW:
      case LOGICAL_UNNEST: return visit_added_columns(node);
      case LOGICAL_CROSS_PRODUCT:
      case LOGICAL_COMPARISON_JOIN:
      case LOGICAL_ANY_JOIN:
      case LOGICAL_DELIM_JOIN: return visit_join(node);
      case LOGICAL_UNION:
      case LOGICAL_EXCEPT:
      case LOGICAL_INTERSECT: return visit_set_operation(node.Cast<duckdb::LogicalSetOperation>());
      case LOGICAL_MATERIALIZED_CTE:
        shared_[node.Cast<duckdb::LogicalCTE>().table_index] = {node.children[0]->GetColumnBindings(),
                                                                visit(*node.children[0])};
        return visit(*node.children[1]);
      case LOGICAL_RECURSIVE_CTE: return visit_recursion(node.Cast<duckdb::LogicalCTE>());
      case LOGICAL_CTE_REF: {
        const Shared& shared = shared_.at(node.Cast<duckdb::LogicalCTERef>().cte_index);
        add_origins(shared.bindings, node.GetColumnBindings());
        return moved(shared.keys, shared.bindings, node.GetColumnBindings());
      }
      case LOGICAL_DELIM_GET:
        // Values of the outer row, for a subquery whose result goes back to rows that have them.
        for (const ColumnBinding binding : node.GetColumnBindings()) origins_[binding] = outer_values_;
        return {};
      case LOGICAL_INSERT:
      case LOGICAL_CREATE_TABLE:
      case LOGICAL_UPDATE:
      case LOGICAL_MERGE_INTO:
      case LOGICAL_DELETE: return visit_write(node);
      case LOGICAL_CREATE_TYPE:
        visit(*node.children.at(0));
        for (const Traced& each : use(node.children[0]->GetColumnBindings())) trace_.pivoted.push_back(each.origin());
        return {};
      default: return visit_other(node);
    }
  }

  Keys visit_other(LogicalOperator& node) {
    Keys keys;
    Origins all;
    Bindings given;
    for (const auto& child : node.children) {
      add_side(keys, without_keys(visit(*child)));
      given.append_range(child->GetColumnBindings());
    }
    all.merge(use_expressions(node));
    for (const ColumnBinding binding : node.GetColumnBindings()) {
      if (std::ranges::contains(given, binding)) continue;
      if (node.type != duckdb::LogicalOperatorType::LOGICAL_EXPLAIN || !writes_) all.merge(use(given));
      origins_[binding] = computed(all);
    }
    return keys;
  }

  Keys visit_scan(duckdb::LogicalGet& get) {
    const Source* source = source_scanned_by(get);
    const ForeignTable* foreign = foreign_table_scanned_by(get);
    if (source == nullptr && (foreign == nullptr || !foreign->id)) return visit_other(get);
    const ObjectId table = source != nullptr ? source->table.id : *foreign->id;
    const std::vector<iceberg::Field>& fields = source != nullptr ? source->fields : foreign->schema.fields;
    Keys keys{{table, {}}};
    read_[table];
    for (const auto& [column, binding] : std::views::zip(get.GetColumnIds(), get.GetColumnBindings())) {
      if (column.GetPrimaryIndex() < fields.size()) {
        const iceberg::Field& field = fields[column.GetPrimaryIndex()];
        origins_[binding] = {{table, &field, field.name}};
        keys[table][binding] = field.id;
      } else if (column.GetPrimaryIndex() == file_column && source != nullptr) {
        origins_[binding] = in_paths(*source);
      }
    }
    return keys;
  }

  /// A file's path can have its partition's values.
  static Origins in_paths(const Source& source) {
    Origins all;
    for (const iceberg::PartitionSpec& spec : source.table.metadata->specs) {
      for (const iceberg::PartitionField& each : spec.fields) {
        if (const auto path = path_to(source.fields, each.source_id))
          all.insert({source.table.id, path->field, path->field->name, false});
      }
    }
    return all;
  }

  Keys visit_aggregate(duckdb::LogicalAggregate& node) {
    const Keys keys = visit(*node.children[0]);
    const Bindings bindings = node.GetColumnBindings();
    define(node.groups, bindings);
    define(node.expressions, std::span(bindings).subspan(node.groups.size()));
    use(Bindings(bindings.begin(), bindings.begin() + std::ssize(node.groups)));
    const bool has_totals = node.grouping_sets.size() > 1 ||
                            (node.grouping_sets.size() == 1 && node.grouping_sets[0].size() != node.groups.size());
    return has_totals ? without_keys(keys) : moved(keys, node.groups, bindings);
  }

  /// A window's value rests on all rows of its partition.
  Keys visit_added_columns(LogicalOperator& node) {
    Keys keys = visit(*node.children[0]);
    const Bindings bindings = node.GetColumnBindings();
    define(node.expressions, std::span(bindings).last(node.expressions.size()));
    for (const ExpressionPtr& expression : node.expressions) {
      const auto* window = dynamic_cast<const duckdb::BoundWindowExpression*>(expression.get());
      if (window == nullptr) continue;
      const auto parts_nothing = [&](const auto& key) {
        return std::ranges::none_of(window->Partitions(),
                                    [&](const ExpressionPtr& each) { return copied_by(*each) == key.first; });
      };
      for (auto& own : std::views::values(keys)) std::erase_if(own, parts_nothing);
    }
    return keys;
  }

  /// Where a side's rows are missing, or only tested for, the result tells of rows that have no key in it.
  Keys visit_join(LogicalOperator& node) {
    using enum duckdb::JoinType;
    const auto* join = dynamic_cast<const duckdb::LogicalJoin*>(&node);
    const duckdb::JoinType kind = join != nullptr ? join->join_type : INNER;
    Keys keys = visit(*node.children[0]);
    if (!std::ranges::contains(std::array{INNER, LEFT, SEMI, ANTI, MARK, SINGLE}, kind)) keys = without_keys(keys);
    const Origins outer = outer_values_;
    if (node.type == duckdb::LogicalOperatorType::LOGICAL_DELIM_JOIN) {
      for (const ExpressionPtr& each : node.Cast<duckdb::LogicalComparisonJoin>().duplicate_eliminated_columns)
        outer_values_.merge(computed(origins_.of(*each)));
    }
    const Keys right = visit(*node.children[1]);
    outer_values_ = outer;
    add_side(keys, kind == INNER || kind == RIGHT ? right : without_keys(right));
    const Origins tested = use_expressions(node);
    if (kind == MARK) origins_[node.GetColumnBindings().back()] = computed(tested);
    return keys;
  }

  Keys visit_set_operation(duckdb::LogicalSetOperation& node) {
    const bool is_union = node.type == duckdb::LogicalOperatorType::LOGICAL_UNION;
    Keys keys;
    for (const auto& child : node.children) {
      const bool is_first = child == node.children.front();
      const Keys own = moved(visit(*child), child->GetColumnBindings(), node.GetColumnBindings());
      is_union ? add_branch(keys, own) : add_side(keys, is_first ? own : without_keys(own));
      if (is_first || node.type != duckdb::LogicalOperatorType::LOGICAL_EXCEPT)
        add_origins(child->GetColumnBindings(), node.GetColumnBindings());
      if (!is_union || !node.setop_all) use(child->GetColumnBindings());
    }
    return keys;
  }

  Keys visit_recursion(duckdb::LogicalCTE& node) {
    const Bindings bindings = node.GetColumnBindings();
    Keys keys = without_keys(visit(*node.children[0]));
    add_origins(node.children[0]->GetColumnBindings(), bindings);
    shared_[node.table_index] = {bindings, keys};
    for (bool has_gained = true; has_gained; has_gained = add_origins(node.children[1]->GetColumnBindings(), bindings))
      add_side(keys, without_keys(visit(*node.children[1])));
    // With a key, its columns can be aggregates of the others.
    const Origins aggregated = computed(use_expressions(node));
    for (const ColumnBinding binding : bindings)
      (origins_[binding] = computed(origins_[binding])).insert_range(aggregated);
    return keys;
  }

  Keys visit_write(LogicalOperator& node) {
    writes_ = true;
    if (node.children.empty()) return {};
    const Keys keys = visit(*node.children[0]);
    if (node.type == duckdb::LogicalOperatorType::LOGICAL_DELETE) return {};
    duckdb::vector<ExpressionPtr> given;
    for (const ColumnBinding binding : node.children[0]->GetColumnBindings())
      given.push_back(duckdb::make_uniq<duckdb::BoundColumnRefExpression>(duckdb::LogicalType::ANY, binding));
    if (const auto* create = dynamic_cast<const duckdb::LogicalCreateTable*>(&node))
      write(keys, create->info->Base().columns, nullptr, given);
    if (const auto* insert = dynamic_cast<const duckdb::LogicalInsert*>(&node))
      write(keys, insert->table.GetColumns(), nullptr, given);
    if (const auto* update = dynamic_cast<const duckdb::LogicalUpdate*>(&node))
      write(keys, update->table.GetColumns(), &update->columns, update->expressions,
            target_of(update->table)->table.id);
    if (const auto* merge = dynamic_cast<const duckdb::LogicalMergeInto*>(&node)) {
      for (const auto& action : merge->actions | std::views::values | std::views::join) {
        if (action->condition) use(origins_.of(*action->condition));
        if (action->action_type == duckdb::MergeActionType::MERGE_INSERT) {
          write(keys, merge->table.GetColumns(), nullptr, action->expressions);
        } else if (action->action_type == duckdb::MergeActionType::MERGE_UPDATE) {
          write(keys, merge->table.GetColumns(), &action->columns, action->expressions,
                target_of(merge->table)->table.id);
        } else {
          for (const ExpressionPtr& message : action->expressions) use(origins_.of(*message));
        }
      }
    }
    return {};
  }

  /// Without `places` there is a value for each column. What an update of the table `updated` only keeps is not read.
  void write(const Keys& keys, const duckdb::ColumnList& columns, const duckdb::vector<duckdb::PhysicalIndex>* places,
             const duckdb::vector<ExpressionPtr>& values, ObjectId updated = {}) {
    access::Derivation& derivation = trace_.derivation ? *trace_.derivation : trace_.derivation.emplace();
    const std::size_t first = derivation.sources.size();
    for (const ObjectId table : std::views::keys(keys))
      derivation.sources.push_back(
          {.table = table, .is_opaque = places == nullptr && values.size() != columns.LogicalColumnCount()});
    for (duckdb::idx_t at = 0; at < std::min<duckdb::idx_t>(values.size(), columns.LogicalColumnCount()); ++at) {
      const std::string name = columns.GetColumn(duckdb::LogicalIndex(places != nullptr ? (*places)[at].index : at))
                                   .Name()
                                   .GetIdentifierName();
      Origins origins = origins_.of(*values[at]);
      std::erase_if(origins,
                    [&](const Traced& each) { return each.table == updated && each.name == name && each.is_copy; });
      use(origins);
      derivation.columns.emplace_back(name,
                                      std::vector(std::from_range, std::views::transform(origins, &Traced::origin)));
      const std::optional<ColumnBinding> copied = copied_by(*values[at]);
      for (access::Derivation::Source& source : std::span(derivation.sources).subspan(first)) {
        if (const auto& own = keys.at(source.table.id); copied && own.contains(*copied))
          source.keys.emplace_back(own.at(*copied), name);
      }
    }
  }

  OriginMap origins_;
  std::map<duckdb::TableIndex, Shared> shared_;
  Origins outer_values_;
  std::map<ObjectId, std::set<std::string>> read_;
  bool writes_ = false;
  Trace trace_;
};

}  // namespace

Trace trace(duckdb::LogicalOperator& plan) { return Tracer().of(plan); }

}  // namespace carbon::engine::duck
