import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.DeleteGranularity;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;

/** Iceberg's Java library, for the model test. A request says in `do` what it wants. */
public final class Model {
  private record Loaded(TableIdentifier name, Table table) {}

  /** Kept, since each load builds a client of the store. */
  private static final Map<Catalog, Loaded> LAST_LOADED = new HashMap<>();

  private Model() {}

  public static void main(String[] arguments) throws IOException {
    Requests.serve(arguments, (catalog, name, request) -> answer(load(catalog, name), request));
  }

  private static Table load(Catalog catalog, TableIdentifier name) {
    Loaded last = LAST_LOADED.get(catalog);
    if (last != null && last.name().equals(name)) {
      last.table().refresh();
    } else {
      LAST_LOADED.put(catalog, last = new Loaded(name, catalog.loadTable(name)));
    }
    return last.table();
  }

  private static Object answer(Table table, JsonNode request) throws IOException {
    List<Record> rows = Values.records(table.schema().asStruct(), request.path("rows"));
    Set<Long> ids = new HashSet<>();
    request.path("ids").forEach(id -> ids.add(id.asLong()));
    switch (request.get("do").asText()) {
      case "read": return Map.of("rows", read(table, request));
      case "inspect": return inspect(table);
      case "delete by equality": return Map.of("reached", deleteByEquality(table, request, rows));
      case "append": new Writes(table).append(rows); break;
      case "delete by position":
        new Writes(table).deleteByPosition(ids, DeleteGranularity.fromString(request.get("granularity").asText()));
        break;
      case "compact": new Writes(table).compact(ids); break;
      case "merge manifests": table.rewriteManifests().clusterBy(file -> 0).commit(); break;
      case "move":
        table.updateSchema().moveAfter(request.get("column").asText(), request.get("after").asText()).commit();
        break;
      case "roll back": table.manageSnapshots().setCurrentSnapshot(request.get("snapshot").asLong()).commit(); break;
      default: throw new IllegalArgumentException("unknown request");
    }
    return Map.of();
  }

  private static List<Object> read(Table table, JsonNode request) throws IOException {
    Schema columns = request.path("lineage").asBoolean() ? Writes.withLineage(table) : table.schema();
    List<Object> rows = new ArrayList<>();
    for (FileScanTask task : Rows.tasks(table, ExpressionParser.fromJson(request.get("filter").toString()))) {
      for (Record row : Rows.of(table, task, columns)) rows.add(Values.json(columns.asStruct(), row));
    }
    return rows;
  }

  private static Map<String, Object> inspect(Table table) throws IOException {
    List<ContentFile<?>> files = Manifests.liveFiles(table);
    return Map.of("totals", Manifests.totals(files), "odd_partitions", Manifests.oddPartitionValues(files));
  }

  private static List<Object> deleteByEquality(Table table, JsonNode request, List<Record> rows) throws IOException {
    List<String> names = new ArrayList<>();
    request.get("columns").forEach(name -> names.add(name.asText()));
    Schema key = table.schema().select(names);
    int[] fieldIds = names.stream().mapToInt(name -> key.findField(name).fieldId()).toArray();
    Long beside = request.get("beside").isNull() ? null : request.get("beside").asLong();
    List<Record> keys = Values.records(key.asStruct(), request.get("keys"));
    return new Writes(table).deleteByEquality(key, fieldIds, keys, beside, rows);
  }
}
