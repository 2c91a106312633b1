package carbon.spark;

import static carbon.spark.Tracer.list;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.BaseMetadataTable;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.Distinct;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * Whether appends to a query's sources can be applied alone, as src/sql/refresh.h has it: filters, projections, UNION
 * ALL and inner joins, perhaps below one GROUP BY of counts, sums, minima and maxima.
 */
final class Shape {
  private static final int MAX_SCANS = 32;
  private static final Set<String> PASS_ROWS = Set.of("Project", "ResolvedHint", "Sort", "SubqueryAlias", "View");
  private static final Set<String> LINEAR =
      Set.of("Filter", "LocalRelation", "OneRowRelation", "Range", "ResolvedInlineTable", "Union");
  private static final Set<String> MERGED = Set.of("count", "max", "min", "sum");
  private static final Set<String> CHOOSERS = Set.of("GlobalLimit", "Offset", "Window");
  private static final Pattern RELATIVE_DATE = Pattern.compile("(?i)['\"] *(now|today|tomorrow|yesterday) *['\"]");
  private static final Pattern CLOCK = Pattern.compile("(?i)\\b(current_|curdate|localtime|now\\b|unix_timestamp)");
  private static final Map<String, String> OBSTACLES = Map.of("Window", "a window function", "GlobalLimit", "a LIMIT",
      "Aggregate", "an aggregate below a filter, a join, a union or another aggregate", "Distinct",
      "a DISTINCT below a filter, a join, a union or an aggregate", "Expand", "grouping sets, a ROLLUP or a CUBE");

  private Shape() {}

  /** Of an analyzed plan without CTEs. */
  static Map<String, Object> of(LogicalPlan plan) {
    if (nodesIn(plan).anyMatch(Command.class ::isInstance)) throw Refusal.lacking("A materialized view is a query");
    List<Expression> values = new ArrayList<>(list(plan.output()));
    LogicalPlan top = plan;
    for (; PASS_ROWS.contains(top.nodeName()); top = top.children().head()) {
      if (top instanceof Project project) values.replaceAll(value -> sourceOf(value, list(project.projectList())));
    }
    LogicalPlan grouping = top instanceof Aggregate || top instanceof Distinct ? top : null;
    List<String> roles = grouping == null ? Collections.nCopies(values.size(), "other") : rolesIn(grouping, values);
    List<String> scans = scansIn(plan);
    String obstacle =
        nodesIn(plan).map(node -> obstacleIn(node, grouping)).filter(Objects::nonNull).findFirst().orElse(null);
    if (obstacle == null && grouping != null && roles.contains("other")) {
      obstacle =
          "a key of its groups that is not among its columns, or a column that is no plain count, sum, min or max";
    }
    if (scans.size() > MAX_SCANS) obstacle = "too many scans of tables";
    String timed = whyTimed(plan);
    List<Object> columns = new ArrayList<>();
    for (Attribute column : list(plan.output())) {
      columns.add(Map.of("name", column.name(), "type", column.dataType().sql(), "role", roles.get(columns.size())));
    }
    return Map.of("columns", columns, "whole_because",
        obstacle == null || !timed.isEmpty() ? timed : "Its query has " + obstacle, "timed_because", timed,
        "reads_catalog", nodesIn(plan).anyMatch(Shape::readsCatalog), "repeats",
        timed.isEmpty() && nodesIn(plan).noneMatch(Shape::chooses), "has_groups", grouping != null, "merges",
        grouping != null, "scans", scans);
  }

  /** The id of the table if this reads its current rows, and otherwise null. */
  static String tableReadBy(LogicalPlan node) {
    if (!(node instanceof DataSourceV2Relation relation) || relation.timeTravelSpec().isDefined()) return null;
    SparkTable table = Tracer.icebergIn(relation.table());
    // A branch or a tag is named after its table.
    boolean isPlain = table != null && !(table.table() instanceof BaseMetadataTable)
        && relation.identifier().isDefined() && table.table().name().endsWith("." + relation.identifier().get().name());
    return isPlain ? Tracer.idOf(table) : null;
  }

  /** From left to right. */
  static List<String> scansIn(LogicalPlan plan) {
    return nodesIn(plan).map(Shape::tableReadBy).filter(Objects::nonNull).toList();
  }

  private static Stream<LogicalPlan> nodesIn(LogicalPlan plan) {
    Stream<LogicalPlan> below = Stream.concat(list(plan.children()).stream(), list(plan.subqueries()).stream());
    return Stream.concat(Stream.of(plan), below.flatMap(Shape::nodesIn));
  }

  private static boolean readsCatalog(LogicalPlan node) {
    return node instanceof DataSourceV2Relation relation && relation.table() instanceof ForeignTable table
        && table.id == null;
  }

  /** Whether its result can depend on the order in which rows happen to come. */
  private static boolean chooses(LogicalPlan node) {
    return CHOOSERS.contains(node.nodeName())
        || list(node.expressions())
               .stream()
               .anyMatch(value
                   -> value.exists(part
                       -> part instanceof AggregateExpression call
                           && !MERGED.contains(call.aggregateFunction().prettyName())
                           && !call.aggregateFunction().prettyName().equals("avg")));
  }

  /** The plan has only the values of such dates, and of a range's ends. */
  private static boolean hasFoldedTime(LogicalPlan node) {
    String text = node.origin().sqlText().getOrElse(() -> "");
    return RELATIVE_DATE.matcher(text).find() || (node.nodeName().equals("Range") && CLOCK.matcher(text).find());
  }

  private static String whyTimed(LogicalPlan plan) {
    if (!plan.deterministic() || plan.containsPattern(TreePattern.CURRENT_LIKE())
        || nodesIn(plan).anyMatch(node -> node instanceof Sample || hasFoldedTime(node))) {
      return "Its query has a function whose value varies, such as now() or rand()";
    }
    if (nodesIn(plan).anyMatch(node
            -> node instanceof DataSourceV2Relation relation
                && relation.output().size() != relation.table().columns().length)) {
      return "Its query reads a hidden column, such as _file, which a compaction changes";
    }
    boolean isUnwatched =
        nodesIn(plan).anyMatch(node -> node instanceof DataSourceV2Relation && tableReadBy(node) == null);
    return isUnwatched ? "Its query reads a foreign table, a metadata table, a branch, a tag or an earlier version"
                       : "";
  }

  /** Null if there is none. */
  private static String obstacleIn(LogicalPlan node, LogicalPlan grouping) {
    if (node.subqueries().nonEmpty()) return "a subquery in an expression, or a lateral join";
    if (node instanceof Join join)
      return join.joinType() instanceof InnerLike ? null : "a join other than an inner one";
    if (node instanceof DataSourceV2Relation) return null;
    if (node == grouping || PASS_ROWS.contains(node.nodeName()) || LINEAR.contains(node.nodeName())) return null;
    return OBSTACLES.getOrDefault(
        node.nodeName(), "a step other than a filter, a projection, UNION ALL, an inner join or an aggregate");
  }

  /** What a node with these outputs makes the attribute from; null for anything else. */
  private static Expression sourceOf(Expression value, List<NamedExpression> outputs) {
    for (NamedExpression output : outputs) {
      if (value instanceof Attribute attribute && output.exprId().equals(attribute.exprId()))
        return bare((Expression) output);
    }
    return null;
  }

  private static Expression bare(Expression value) {
    if (value instanceof Alias alias) return bare(alias.child());
    return value instanceof Cast cast && cast.dataType().equals(cast.child().dataType()) ? bare(cast.child()) : value;
  }

  /** All are `other` unless each key is among the values. */
  private static List<String> rolesIn(LogicalPlan grouping, List<Expression> passed) {
    List<Expression> values = new ArrayList<>(passed);
    List<Expression> keys = new ArrayList<>(list(grouping.output()));
    if (grouping instanceof Aggregate aggregate) {
      values.replaceAll(value -> sourceOf(value, list(aggregate.aggregateExpressions())));
      keys = list(aggregate.groupingExpressions()).stream().map(Shape::bare).toList();
    }
    List<String> roles = new ArrayList<>();
    for (Expression value : values) {
      String function =
          value instanceof AggregateExpression call && !call.isDistinct() ? call.aggregateFunction().prettyName() : "";
      boolean isKey = value != null && keys.stream().anyMatch(value::semanticEquals);
      roles.add(isKey ? "key" : MERGED.contains(function) ? function : "other");
    }
    boolean showsAll =
        keys.stream().allMatch(key -> values.stream().filter(Objects::nonNull).anyMatch(key::semanticEquals));
    return showsAll ? roles : Collections.nCopies(roles.size(), "other");
  }
}
