package carbon.spark;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseMetadataTable;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Exists;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.objects.AssertNotNull;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.write.RowLevelOperationTable;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.collection.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Follows each value of an analyzed plan back to the columns that it is made from, as engine/duckdb/lineage does. What
 * a node of an unknown kind gives is taken to be made from all that it is given.
 */
final class Tracer {
  /** Nodes that give some of their input's rows, as they are. */
  private static final Set<String> KEEP_ROWS =
      Set.of("Distinct", "Filter", "GlobalLimit", "LocalLimit", "Offset", "RebalancePartitions", "Repartition",
          "RepartitionByExpression", "ResolvedHint", "Sample", "Sort", "SubqueryAlias", "View");
  private static final Set<String> HAVE_NO_TABLE = Set.of("LocalRelation", "OneRowRelation", "Range");

  record Rows(Map<ExprId, Set<Traced>> origins, Keys keys) {
    Set<Traced> of(Attribute attribute) {
      return origins.getOrDefault(attribute.exprId(), Set.of());
    }
  }

  /** The columns that the plan's result or its choice of rows rests on, by table. */
  final Map<String, Set<String>> reads = new HashMap<>();
  /** Tables of which any value may be anywhere. */
  final Set<String> opaque = new HashSet<>();
  /** Whether the plan reads something that cannot be traced at all. */
  boolean isLost = false;

  private record Shared(List<Attribute> output, Rows rows) {}

  private final Map<Long, Shared> shared = new HashMap<>();

  static <T> List<T> list(Seq<T> items) {
    return CollectionConverters.asJava(items);
  }

  /** Null unless it is one of Carbon's Iceberg tables, or a metadata table of one. */
  static SparkTable icebergIn(Table table) {
    if (table instanceof RowLevelOperationTable changed) return icebergIn(changed.table());
    return table instanceof SparkTable loaded && idOf(loaded) != null ? loaded : null;
  }

  static String idOf(SparkTable table) {
    return table.table().io().properties().get("carbon.table-id");
  }

  void use(Set<Traced> origins) {
    origins.forEach(origin -> reads.get(origin.table()).add(origin.column()));
  }

  /** `outer` has the attributes of the queries around a subquery. */
  Rows trace(LogicalPlan plan, Map<ExprId, Set<Traced>> outer) {
    if (plan instanceof DataSourceV2Relation relation) return scan(relation);
    if (plan instanceof CTERelationRef ref && shared.containsKey(ref.cteId())) {
      return renamed(shared.get(ref.cteId()).rows(), shared.get(ref.cteId()).output(), list(ref.output()));
    }
    List<LogicalPlan> children = list(plan.children());
    isLost |= children.isEmpty() && !HAVE_NO_TABLE.contains(plan.nodeName());
    List<Rows> inputs = new ArrayList<>();
    children.forEach(child -> inputs.add(trace(child, outer)));
    if (plan instanceof CTERelationDef def) shared.put(def.id(), new Shared(list(def.output()), inputs.get(0)));
    if (plan instanceof CTERelationDef || plan.nodeName().equals("WithCTE")) return inputs.get(inputs.size() - 1);
    if (Set.of("Union", "Except", "Intersect").contains(plan.nodeName())) return combined(plan, inputs);
    return new Step(plan, inputs, outer).rows();
  }

  private static List<ExprId> idsOf(List<Attribute> attributes) {
    return attributes.stream().map(Attribute::exprId).toList();
  }

  private static Rows renamed(Rows rows, List<Attribute> from, List<Attribute> to) {
    Map<ExprId, Set<Traced>> origins = new HashMap<>();
    for (int at = 0; at < to.size(); at++) origins.put(to.get(at).exprId(), rows.of(from.get(at)));
    return new Rows(origins, rows.keys().moved(idsOf(from), to));
  }

  private Rows combined(LogicalPlan plan, List<Rows> inputs) {
    Rows all = new Rows(new HashMap<>(), new Keys());
    for (int at = 0; at < inputs.size(); at++) {
      Rows own = renamed(inputs.get(at), list(list(plan.children()).get(at).output()), list(plan.output()));
      if (plan.nodeName().equals("Union")) {
        all.keys().addBranch(own.keys());
      } else {
        all.keys().addSide(at == 0 ? own.keys() : own.keys().none());
        own.origins().values().forEach(this::use);
      }
      if (at > 0 && plan.nodeName().equals("Except")) continue;
      own.origins().forEach(
          (id, origins) -> all.origins().computeIfAbsent(id, absent -> new HashSet<>()).addAll(origins));
    }
    return all;
  }

  private Rows scan(DataSourceV2Relation relation) {
    Rows rows = new Rows(new HashMap<>(), new Keys());
    SparkTable iceberg = icebergIn(relation.table());
    ForeignTable foreign = relation.table() instanceof ForeignTable table ? table : null;
    String id = foreign != null ? foreign.id : null;
    if (iceberg != null) id = idOf(iceberg);
    isLost |= iceberg == null && foreign == null;
    if (id == null) return rows;
    reads.putIfAbsent(id, new TreeSet<>());
    Map<ExprId, Integer> keys = new HashMap<>();
    rows.keys().byTable.put(id, keys);
    if (iceberg != null && iceberg.table() instanceof BaseMetadataTable) {
      opaque.add(id);
      return rows;
    }
    for (Attribute column : list(relation.output())) {
      Set<Traced> origins = foreign != null
          ? Set.of(new Traced(id, foreign.fieldIds.get(column.name()), column.name(), null, true))
          : originsIn(iceberg, column.name());
      rows.origins().put(column.exprId(), origins);
      Traced only = origins.size() == 1 ? origins.iterator().next() : null;
      if (only != null && only.isCopy()) keys.put(column.exprId(), only.fieldId());
    }
    return rows;
  }

  /** The version that is read has one of the schemas with these names. A hidden column can have partitions' values. */
  private Set<Traced> originsIn(SparkTable table, String column) {
    List<String> names = Arrays.stream(table.columns()).map(each -> each.name()).toList();
    Set<Traced> origins = new HashSet<>();
    for (Schema schema : table.table().schemas().values()) {
      if (!schema.columns().stream().map(Types.NestedField::name).toList().equals(names)) continue;
      Types.NestedField field = schema.asStruct().field(column);
      if (field != null && origins.stream().noneMatch(known -> known.fieldId() == field.fieldId())) {
        origins.add(new Traced(idOf(table), field.fieldId(), column, field.type(), true));
      }
    }
    if (names.contains(column)) {
      if (origins.isEmpty()) opaque.add(idOf(table));
      return origins;
    }
    if (!column.equals("_file") && !column.equals("_partition")) return origins;
    return table.table()
        .specs()
        .values()
        .stream()
        .flatMap(spec -> spec.fields().stream())
        .map(part
            -> new Traced(idOf(table), part.sourceId(),
                String.valueOf(table.table().schema().findColumnName(part.sourceId())), null, false))
        .collect(Collectors.toSet());
  }

  /** One node that has expressions over its inputs. */
  private final class Step {
    private final LogicalPlan plan;
    private final List<Rows> inputs;
    private final Map<ExprId, Set<Traced>> scope;
    private final Keys inSubqueries = new Keys();

    Step(LogicalPlan plan, List<Rows> inputs, Map<ExprId, Set<Traced>> outer) {
      this.plan = plan;
      this.inputs = inputs;
      scope = new HashMap<>(outer);
      inputs.forEach(input -> scope.putAll(input.origins()));
    }

    Rows rows() {
      Map<ExprId, Set<Traced>> origins = new HashMap<>(scope);
      List<Attribute> output = list(plan.output());
      List<List<? extends Expression>> values = values();
      Set<Traced> tested = new HashSet<>();
      for (Expression each : list(plan.expressions())) {
        if (values.isEmpty()
            || !(each instanceof NamedExpression) && !(plan instanceof Expand) && !(plan instanceof MergeRows))
          tested.addAll(of(each));
      }
      if (plan instanceof Aggregate groups) list(groups.groupingExpressions()).forEach(each -> tested.addAll(of(each)));
      use(tested);
      for (int at = 0; at < output.size(); at++) {
        if (values.isEmpty() && scope.containsKey(output.get(at).exprId())) continue;
        Set<Traced> made = new HashSet<>();
        for (List<? extends Expression> row : values) made.addAll(at < row.size() ? of(row.get(at)) : Set.of());
        if (values.isEmpty()) made.addAll(Traced.computed(tested));
        if (values.isEmpty() && !plan.nodeName().endsWith("Generate") && !plan.nodeName().equals("LateralJoin")) {
          inputs.forEach(input -> input.origins().values().forEach(each -> made.addAll(Traced.computed(each))));
        }
        origins.put(output.get(at).exprId(), made);
      }
      Keys keys = keys(values, output);
      keys.addSide(inSubqueries);
      return new Rows(origins, keys);
    }

    /** Each row that it can give, with an expression for each of its output's attributes. */
    private List<List<? extends Expression>> values() {
      List<List<? extends Expression>> rows = new ArrayList<>();
      if (plan instanceof Project project) rows.add(expressionsOf(project.projectList()));
      if (plan instanceof Aggregate groups) rows.add(expressionsOf(groups.aggregateExpressions()));
      if (plan instanceof Expand expand) list(expand.projections()).forEach(row -> rows.add(list(row)));
      if (plan instanceof MergeRows merge) {
        list(merge.outputs()).forEach(row -> rows.add(list(row)));
        list(merge.instructions()).forEach(each -> use(of(each.condition())));
      }
      if (plan instanceof Window window) {
        List<Expression> row = new ArrayList<>(list(window.child().output()));
        row.addAll(expressionsOf(window.windowExpressions()));
        rows.add(row);
      }
      return rows;
    }

    private Keys keys(List<List<? extends Expression>> values, List<Attribute> output) {
      Keys keys = new Keys();
      if (plan instanceof Join join) {
        String kind = join.joinType().sql();
        boolean isInner = kind.equals("INNER") || kind.equals("CROSS");
        keys.addSide(isInner || kind.startsWith("LEFT") ? inputs.get(0).keys() : inputs.get(0).keys().none());
        keys.addSide(isInner || kind.startsWith("RIGHT") ? inputs.get(1).keys() : inputs.get(1).keys().none());
        return keys;
      }
      inputs.forEach(input -> keys.addSide(input.keys()));
      if (KEEP_ROWS.contains(plan.nodeName()) || plan.nodeName().equals("Generate")) return keys;
      if (values.size() != 1 || plan instanceof Expand || plan instanceof MergeRows) return keys.none();
      Keys parting = keys;
      if (plan instanceof Aggregate groups)
        parting = keys.keeping(copiedBy(list(groups.groupingExpressions()))::contains);
      if (plan instanceof Window window) {
        List<ExprId> parts = copiedBy(list(window.partitionSpec()));
        parting = keys.keeping(parts::contains).withTwinsIn(keys);
      }
      return parting.moved(copiedBy(values.get(0)), output);
    }

    private Set<Traced> of(Expression expression) {
      Expression value = bare(expression);
      if (value instanceof Attribute column) return scope.getOrDefault(column.exprId(), Set.of());
      if (value instanceof OuterReference column) return scope.getOrDefault(column.exprId(), Set.of());
      if (value instanceof GetStructField field) {
        return of(field.child())
            .stream()
            .map(whole -> whole.inside(field.extractFieldName()))
            .collect(Collectors.toSet());
      }
      Set<Traced> all = new HashSet<>();
      if (value instanceof SubqueryExpression subquery) {
        Rows rows = trace(subquery.plan(), scope);
        inSubqueries.addSide(rows.keys().none());
        if (!(value instanceof Exists)) list(subquery.plan().output()).forEach(column -> all.addAll(rows.of(column)));
      } else {
        list(value.children()).forEach(part -> all.addAll(of(part)));
      }
      return Traced.computed(all);
    }
  }

  private static List<Expression> expressionsOf(Seq<NamedExpression> items) {
    return list(items).stream().map(Expression.class ::cast).toList();
  }

  /** For each, the attribute whose value it gives as it is; or null. */
  private static List<ExprId> copiedBy(List<? extends Expression> expressions) {
    return new ArrayList<>(
        expressions.stream().map(each -> bare(each) instanceof Attribute column ? column.exprId() : null).toList());
  }

  /** Without the names, checks and casts that change no value. */
  private static Expression bare(Expression expression) {
    if (expression instanceof Alias alias) return bare(alias.child());
    if (expression instanceof AssertNotNull checked) return bare(checked.child());
    if (!(expression instanceof Cast cast)) return expression;
    String from = cast.child().dataType().catalogString();
    String to = cast.dataType().catalogString();
    return from.equals(to) || (from.equals("int") && to.equals("bigint")) ? bare(cast.child()) : expression;
  }
}
