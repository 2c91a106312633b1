package carbon.spark;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.write.RowLevelOperation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * Tells Carbon, before a plan runs, which columns it reads and what its write is made of. Of a write that it says
 * nothing about, Carbon assumes the worst.
 */
final class Lineage extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    CarbonClient carbon = Catalog.carbon();
    if (carbon.url().isEmpty()) return plan;
    V2WriteCommand write = plan instanceof V2WriteCommand command ? command : null;
    LogicalPlan query = write != null ? write.query() : plan;
    Tracer tracer = new Tracer();
    Tracer.Rows rows = tracer.trace(query, Map.of());
    if (write == null) {
      Tracer.list(query.output()).forEach(column -> tracer.use(rows.of(column)));
    } else if (write instanceof RowLevelWrite change
        && change.operation().command() == RowLevelOperation.Command.DELETE) {
      carbon.tell("/derivations",
          List.of(Map.of("columns", List.of(), "sources", List.of(), "names", List.of(), "replaces", false)));
    } else {
      Map<String, Object> derivation = derivationOf(write, tracer, rows);
      if (!tracer.isLost) carbon.tell("/derivations", List.of(derivation));
    }
    List<Object> reads = new ArrayList<>();
    tracer.reads.forEach((table, columns) -> reads.add(Map.of("table", table, "columns", columns)));
    if (!reads.isEmpty()) carbon.tell("/reads", reads);
    return plan;
  }

  /** As src/access/derivation.h has it. */
  private static Map<String, Object> derivationOf(V2WriteCommand write, Tracer tracer, Tracer.Rows rows) {
    DataSourceV2Relation target = write.table() instanceof DataSourceV2Relation relation ? relation : null;
    tracer.isLost |= target == null;
    if (target == null) return Map.of();
    SparkTable updated = write instanceof RowLevelWrite ? Tracer.icebergIn(target.table()) : null;
    List<String> names = Arrays.stream(target.table().columns()).map(column -> column.name()).toList();
    List<Attribute> written =
        Tracer.list(write.query().output()).stream().filter(column -> names.contains(column.name())).toList();
    tracer.isLost |= written.size() != names.size();
    List<Object> columns = new ArrayList<>();
    for (Attribute column : written) {
      Set<Traced> origins = new HashSet<>(rows.of(column));
      // What an update only keeps is not read.
      origins.removeIf(each
          -> updated != null && each.table().equals(Tracer.idOf(updated)) && each.isCopy()
              && each.column().equals(column.name()));
      tracer.use(origins);
      columns.add(Map.of("name", column.name(), "origins", origins.stream().map(Traced::toJson).toList()));
    }
    List<Object> sources = new ArrayList<>();
    rows.keys().byTable.forEach((table, own) -> {
      List<?> keys = written.stream()
                         .filter(column -> own.containsKey(column.exprId()))
                         .map(column -> Map.of("field_id", own.get(column.exprId()), "name", column.name()))
                         .toList();
      sources.add(Map.of("table", table, "keys", keys, "is_opaque", tracer.opaque.contains(table)));
    });
    return Map.of(
        "columns", columns, "sources", sources, "names", List.of(), "replaces", target.table() instanceof StagedTable);
  }
}
