#include "iceberg/scan/projection.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "iceberg/scan/transform_value.h"

namespace carbon::iceberg {
namespace {

using enum Operation;

/// Truncating one of the very smallest integers overflows in Java, so its partition is not known.
bool overflows(const Type& type, const Value& value) {
  if (type.kind == TypeKind::int32) return value.integer() < std::numeric_limits<std::int32_t>::min();
  return type.kind == TypeKind::int64 && value.integer() < std::numeric_limits<std::int64_t>::min();
}

Expression project_prefix(const Expression& predicate, Term partition, std::int32_t width) {
  const std::string& prefix = predicate.values.front().bytes();
  if (first_characters(prefix, width) == prefix) {
    return Expression::predicate(predicate.operation, std::move(partition), predicate.values);
  }
  if (predicate.operation == not_starts_with) return {};
  return Expression::predicate(in, std::move(partition), {std::string(first_characters(prefix, width))});
}

Expression project_values(const Expression& predicate, Term partition, const Transform& transform) {
  const Type& source = predicate.term.type;
  Operation operation = predicate.operation;
  if (operation == not_in || (operation != in && !keeps_order(transform))) return {};
  std::vector<Value> values;
  for (Value value : predicate.values) {
    if (std::holds_alternative<Int128>(value) && (operation == lt || operation == gt)) {
      value = value.integer() + (operation == lt ? -1 : 1);
    }
    value = apply(transform, source, value);
    if (overflows(partition.type, value)) return {};
    if (operation != gt && operation != gt_eq && may_be_one_too_high(transform, source) && value.integer() < 0) {
      if (operation == in) values.push_back(value);
      value = value.integer() + 1;
    }
    values.push_back(std::move(value));
  }
  if (operation == lt) operation = lt_eq;
  if (operation == gt) operation = gt_eq;
  return Expression::predicate(operation, std::move(partition), std::move(values));
}

Expression project_onto(const Expression& predicate, const PartitionField& field) {
  const Term& term = predicate.term;
  const Transform& transform = field.transform;
  if (transform.kind == TransformKind::always_null || transform.kind == TransformKind::unknown ||
      !transform.accepts(term.type)) {
    return {};
  }
  Term partition{field.id, result_type(transform, term.type)};
  const bool is_identity = transform.kind == TransformKind::identity;
  if (is_identity) partition.transform = term.transform;
  if (!is_identity && term.transform != transform && term.transform.kind != TransformKind::identity) return {};
  if (is_identity || term.transform == transform || predicate.values.empty()) {
    return Expression::predicate(predicate.operation, std::move(partition), predicate.values);
  }
  if (predicate.operation != starts_with && predicate.operation != not_starts_with) {
    return project_values(predicate, std::move(partition), transform);
  }
  if (transform.kind != TransformKind::truncate) return {};
  return project_prefix(predicate, std::move(partition), transform.parameter);
}

}  // namespace

bool may_be_one_too_high(const Transform& transform, const Type& source) {
  if (transform.kind == TransformKind::day) return source.kind != TypeKind::date;
  return transform.kind == TransformKind::year || transform.kind == TransformKind::month ||
         transform.kind == TransformKind::hour;
}

Expression project(const Expression& filter, const PartitionSpec& spec) {
  if (filter.operation == always || filter.operation == never) return filter;
  if (!filter.sides.empty()) {
    return Expression::join(filter.operation, project(filter.sides[0], spec), project(filter.sides[1], spec));
  }
  Expression projected;
  for (const PartitionField& field : spec.fields) {
    if (field.source_id != filter.term.field_id) continue;
    projected = Expression::join(both, std::move(projected), project_onto(filter, field));
  }
  return projected;
}

}  // namespace carbon::iceberg
