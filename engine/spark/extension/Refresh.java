package carbon.spark;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.spark.TimeTravel;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.AsOfVersion;
import org.apache.spark.sql.catalyst.optimizer.InlineCTE;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Option;
import scala.PartialFunction;

/**
 * Has the statements of a materialized view's refresh read the snapshots that src/sql/refresh.h names. Below an alias
 * `_carbon_term_N`, the scan of that number reads only the appended rows, and those after it the old snapshots.
 */
final class Refresh extends Rule<LogicalPlan> {
  private static final String SETTING = "spark.carbon.refresh";
  private static final String SUMMARY = "spark.sql.iceberg.snapshot-property.refresh-state";
  private static final String TERM = "_carbon_term_";

  /** For each statement, once it is parsed. Gives what is to run in its place. */
  static LogicalPlan begin(SparkSession session, ParserInterface parser, LogicalPlan parsed) {
    JsonNode refresh = read(session.conf().get(SETTING, ""));
    session.conf().unset(SUMMARY);
    if (refresh.isMissingNode()) return parsed;
    if (!refresh.get("inspects").asBoolean()) {
      session.conf().set(SUMMARY, refresh.get("state").asText());
      return parsed;
    }
    try {
      LogicalPlan plan = session.sessionState().executePlan(parsed, CommandExecutionMode.SKIP()).analyzed();
      byte[] shape = CarbonClient.JSON.writeValueAsBytes(Shape.of(inlined(plan)));
      return parser.parsePlan("SELECT CAST(X'" + HexFormat.of().formatHex(shape) + "' AS STRING) AS shape");
    } catch (AnalysisException | JsonProcessingException failure) {
      // The parser's proxy would hide the words of a checked one.
      throw new IllegalArgumentException(failure.getMessage(), failure);
    }
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    JsonNode refresh = read(SQLConf.get().getConfString(SETTING, ""));
    if (refresh.path("sources").isEmpty()) return plan;
    Map<String, JsonNode> sources = new HashMap<>();
    refresh.get("sources").forEach(source -> sources.put(source.get("table").asText(), source));
    LogicalPlan expanded = refresh.get("is_incremental").asBoolean() ? withTerms(inlined(plan), sources) : plan;
    return expanded.transformUpWithSubqueries(PartialFunction.fromFunction(node -> {
      JsonNode source = sources.get(Shape.tableReadBy(node));
      return source == null ? node : at((DataSourceV2Relation) node, source.get("snapshot"));
    }));
  }

  private static JsonNode read(String text) {
    try {
      return CarbonClient.JSON.readTree(text);
    } catch (JsonProcessingException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static LogicalPlan inlined(LogicalPlan plan) {
    return new InlineCTE(true, false).apply(plan);
  }

  private static LogicalPlan withTerms(LogicalPlan plan, Map<String, JsonNode> sources) {
    if (plan instanceof SubqueryAlias alias && alias.alias().startsWith(TERM)) {
      return new Term(sources, Integer.parseInt(alias.alias().substring(TERM.length()))).of(alias.child());
    }
    return plan.mapChildren(child -> withTerms(child, sources));
  }

  private static final class Term {
    private final Map<String, JsonNode> sources;
    private final int changed;
    private int next = 0;

    Term(Map<String, JsonNode> sources, int changed) {
      this.sources = sources;
      this.changed = changed;
    }

    LogicalPlan of(LogicalPlan plan) {
      String table = Shape.tableReadBy(plan);
      if (table != null) return scan((DataSourceV2Relation) plan, sources.get(table), next++);
      boolean chooses = plan instanceof Union && has(plan);
      return plan.mapChildren(child -> {
        boolean stays = !chooses || has(child);
        LogicalPlan rows = of(child);
        return stays ? rows : empty(child);
      });
    }

    /** Of the plan that comes next. */
    private boolean has(LogicalPlan plan) {
      return changed >= next && changed < next + Shape.scansIn(plan).size();
    }

    private LogicalPlan scan(DataSourceV2Relation relation, JsonNode source, int place) {
      if (source == null) throw Refusal.lacking("A source has just been replaced");
      JsonNode before = source.get("before");
      JsonNode now = source.get("snapshot");
      if (place != changed || before == null) return at(relation, place > changed ? before : now);
      Map<String, String> options = Map.of("start-snapshot-id", before.asText(), "end-snapshot-id", now.asText(),
          "aggregate-push-down-enabled", "false");
      return pinned(relation, Tracer.icebergIn(relation.table()), options, now);
    }
  }

  /** A null snapshot is the empty table. */
  private static LogicalPlan at(DataSourceV2Relation relation, JsonNode id) {
    if (id == null) return empty(relation);
    SparkTable table = Tracer.icebergIn(relation.table());
    if (Objects.equals(table.snapshotId(), id.asLong())) return pinned(relation, table, Map.of(), id);
    // Spark reads an earlier snapshot by the columns of its time.
    Snapshot snapshot = table.table().snapshot(id.asLong());
    if (snapshot == null || !Objects.equals(snapshot.schemaId(), table.table().schema().schemaId())) {
      throw Refusal.lacking("A source has just been changed; try again");
    }
    return pinned(relation, SparkTable.create(table.table(), TimeTravel.version(id.asText())), Map.of(), id);
  }

  /** Spark loads no table again that has a version. */
  private static LogicalPlan pinned(
      DataSourceV2Relation relation, SparkTable table, Map<String, String> options, JsonNode id) {
    return relation.copy(table, relation.output(), relation.catalog(), relation.identifier(),
        new CaseInsensitiveStringMap(options), Option.apply(new AsOfVersion(id.asText())));
  }

  private static LogicalPlan empty(LogicalPlan like) {
    return LocalRelation$.MODULE$.apply(like.output());
  }
}
