#include "engine/duckdb/catalog/alter.h"

#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>

#include "base/text.h"
#include "engine/duckdb/catalog/definitions.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/types.h"
#include "iceberg/syntax.h"

namespace carbon::engine::duck {
namespace {

using duckdb::Identifier;
using iceberg::Field;
using iceberg::TableCommit;
using ColumnPath = std::span<const Identifier>;

/// An ALTER that changes a table's columns.
class SchemaChange {
 public:
  SchemaChange(Statement& statement, const std::shared_ptr<Source>& source)
      : statement_(statement), source_(source), table_(*source->table.metadata), schema_(table_.current_schema()) {}

  TableCommit commit_of(const duckdb::AlterTableInfo& info) {
    using enum duckdb::AlterTableType;
    switch (info.alter_table_type) {
      case ADD_COLUMN: add_column(info.Cast<duckdb::AddColumnInfo>()); break;
      case ADD_FIELD: {
        const auto& added = info.Cast<duckdb::AddFieldInfo>();
        add(added.column_path, added.new_field, added.if_field_not_exists);
        break;
      }
      case REMOVE_COLUMN: {
        const auto& dropped = info.Cast<duckdb::RemoveColumnInfo>();
        drop({&dropped.removed_column, 1}, dropped.if_column_exists);
        break;
      }
      case REMOVE_FIELD:
        drop(info.Cast<duckdb::RemoveFieldInfo>().column_path, info.Cast<duckdb::RemoveFieldInfo>().if_column_exists);
        break;
      case RENAME_COLUMN:
        rename({&info.Cast<duckdb::RenameColumnInfo>().old_name, 1}, info.Cast<duckdb::RenameColumnInfo>().new_name);
        break;
      case RENAME_FIELD:
        rename(info.Cast<duckdb::RenameFieldInfo>().column_path, info.Cast<duckdb::RenameFieldInfo>().new_name);
        break;
      case ALTER_COLUMN_TYPE: widen(info.Cast<duckdb::ChangeColumnTypeInfo>()); break;
      case SET_DEFAULT: {
        const auto& wanted = info.Cast<duckdb::SetDefaultInfo>();
        Field& field = require_field(schema_.fields, wanted.column_path);
        field.write_default = default_from(statement_.context, field, wanted.expression.get());
        break;
      }
      case DROP_NOT_NULL:
        require_field(schema_.fields, info.Cast<duckdb::DropNotNullInfo>().column_path).required = false;
        break;
      case SET_NOT_NULL: require(require_field(schema_.fields, info.Cast<duckdb::SetNotNullInfo>().column_path)); break;
      default:
        raise(
            bad_request("An Iceberg table has no constraint but NOT NULL; `carbon check add` watches keys and values"));
    }
    if (schema_ == table_.current_schema()) return {};
    TableCommit commit = or_raise(iceberg::commit_of_schema(table_, schema_));
    commit.requirements.append_range(unchanged_);
    return commit;
  }

 private:
  /// The fields of the table, or of a struct in it.
  std::vector<Field>& fields_in(ColumnPath parent) {
    if (parent.empty()) return schema_.fields;
    Field& field = require_field(schema_.fields, parent);
    if (field.type.kind != iceberg::TypeKind::structure)
      raise(bad_request("{} is a {}, and not a struct", field.name, name_of(field.type)));
    return field.type.fields;
  }

  static Failure taken(const Identifier& name) {
    return bad_request("The table already has a column {}", name.GetIdentifierName());
  }

  Field* add(ColumnPath parent, const duckdb::ColumnDefinition& column, bool if_absent) {
    std::vector<Field>& fields = fields_in(parent);
    if (find_field(fields, {&column.Name(), 1}) != nullptr) {
      if (if_absent) return nullptr;
      raise(taken(column.Name()));
    }
    Field& field = fields.emplace_back(field_from(statement_.context, column));
    field.initial_default = field.write_default;
    std::int32_t last_id = table_.last_column_id;
    number_anew(field, last_id);
    return &field;
  }

  void add_column(const duckdb::AddColumnInfo& info) {
    if (info.add_column_constraints.add_unique) raise(bad_request("An Iceberg table has no constraint but NOT NULL"));
    Field* field = add({}, info.new_column, info.if_column_not_exists);
    if (field == nullptr || !info.add_column_constraints.add_not_null) return;
    field->initial_default ? void(field->required = true) : require(*field);
  }

  void drop(ColumnPath path, bool if_present) {
    if (if_present && find_field(schema_.fields, path) == nullptr) return;
    const std::int32_t id = require_field(schema_.fields, path).id;
    std::vector<Field>& fields = fields_in(path.first(path.size() - 1));
    if (fields.size() == 1) raise(bad_request("{} is the last column of its table or struct", fields.front().name));
    std::erase_if(fields, [&](const Field& field) { return field.id == id; });
  }

  void rename(ColumnPath path, const Identifier& name) {
    Field& field = require_field(schema_.fields, path);
    const Field* other = find_field(fields_in(path.first(path.size() - 1)), {&name, 1});
    if (other != nullptr && other != &field) raise(taken(name));
    field.name = name.GetIdentifierName();
  }

  void widen(const duckdb::ChangeColumnTypeInfo& info) {
    // Without USING, the parser gives a cast of the column.
    const duckdb::ParsedExpression* expression = info.expression.get();
    if (expression != nullptr && expression->GetExpressionClass() == duckdb::ExpressionClass::CAST)
      expression = &expression->Cast<duckdb::CastExpression>().Child();
    const auto* column = dynamic_cast<const duckdb::ColumnRefExpression*>(expression);
    if (expression != nullptr && (column == nullptr || column->ColumnNames() != info.column_path))
      raise(bad_request(
          "Iceberg changes a column's type without rewriting it, so it takes no USING; add a column and UPDATE it"));
    Field& field = require_field(schema_.fields, info.column_path);
    const iceberg::Type wanted = iceberg_field(field.name, info.target_type).type;
    or_raise(check_promotion(table_, field, wanted));
    for (std::optional<std::string>* text : {&field.initial_default, &field.write_default}) {
      const ParsedPtr old = duckdb::ConstantExpression::FromValue(duckdb_default(field.type, *text));
      *text = default_from(statement_.context, {.name = field.name, .type = wanted}, old.get());
    }
    field.type = wanted;
  }

  /// Readers trust it for every file on every branch, deleted rows included.
  void require(Field& field) {
    if (std::exchange(field.required, true)) return;
    iceberg::Manifests manifests = source_->table.files->manifests();
    unchanged_.emplace_back(
        iceberg::AssertRefSnapshotId{std::string(iceberg::main_branch), table_.current_snapshot_id()});
    for (const auto& [name, ref] : table_.refs) {
      if (ref.is_tag) continue;
      if (name != iceberg::main_branch) unchanged_.emplace_back(iceberg::AssertRefSnapshotId{name, ref.snapshot_id});
      for (const iceberg::TaskPtr& task :
           or_raise(plan_tasks(scan_of(table_, table_.find_snapshot(ref.snapshot_id)), manifests))) {
        if (task->data.file.count(iceberg::ContentFile::Part::null_counts, field.id) == 0) continue;
        raise(bad_request("{} cannot be NOT NULL: a file on the branch {} has a null in it, or no count of its nulls",
                          field.name, name));
      }
    }
  }

  Statement& statement_;
  const std::shared_ptr<Source>& source_;
  const iceberg::TableMetadata& table_;
  iceberg::Schema schema_;
  std::vector<iceberg::TableRequirement> unchanged_;  ///< the branches on whose rows the change relies
};

TableCommit commit_of_properties(Properties properties) {
  TableCommit commit;
  if (properties.contains("format-version")) {
    commit.updates.emplace_back(
        iceberg::UpgradeFormatVersion{or_raise(iceberg::integer_property(properties, "format-version", 0, 1))});
    properties.erase("format-version");
  }
  if (!properties.empty()) commit.updates.emplace_back(iceberg::SetProperties{std::move(properties)});
  return commit;
}

TableCommit commit_for(Statement& statement, const std::shared_ptr<Source>& source,
                       const duckdb::AlterTableInfo& info) {
  using enum duckdb::AlterTableType;
  const iceberg::TableMetadata& table = *source->table.metadata;
  switch (info.alter_table_type) {
    case SET_PARTITIONED_BY:
      return commit_of_spec(table, spec_from(table, info.Cast<duckdb::SetPartitionedByInfo>().partition_keys));
    case SET_SORTED_BY: {
      iceberg::SortOrder order;
      for (const duckdb::OrderByNode& key : info.Cast<duckdb::SetSortedByInfo>().orders)
        order.fields.push_back(sort_field_from(table, *key.expression, key.type, key.null_order));
      return commit_of_order(table, std::move(order));
    }
    case SET_TABLE_OPTIONS:
      return commit_of_properties(
          properties_from(statement.context, info.Cast<duckdb::SetTableOptionsInfo>().table_options));
    case RESET_TABLE_OPTIONS: {
      iceberg::RemoveProperties update;
      for (const Identifier& key : info.Cast<duckdb::ResetTableOptionsInfo>().table_options)
        update.removals.push_back(key.GetIdentifierName());
      return {.updates = {std::move(update)}};
    }
    default: return SchemaChange(statement, source).commit_of(info);
  }
}

}  // namespace

void alter_table(Statement& statement, const std::shared_ptr<Source>& table, const duckdb::AlterTableInfo& change) {
  if (table->table.ref != iceberg::main_branch)
    raise(bad_request("All branches have the table's columns and layout; name the table itself"));
  or_raise(statement.transaction.alter(table->table, commit_for(statement, table, change)));
}

}  // namespace carbon::engine::duck
