import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Scan;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;

/** Iceberg's Java library, for the tests of planning. */
public final class Planner {
  private Planner() {}

  public static void main(String[] arguments) throws IOException {
    Requests.serve(arguments, (catalog, name, request) -> {
      Table table = catalog.loadTable(name);
      if (request.has("count")) return count(table, request.get("count"));
      return request.has("delete") ? deleteByEquality(table, request) : plan(table, request);
    });
  }

  private static Map<String, Object> plan(Table table, JsonNode request) throws IOException {
    if (request.has("start-snapshot-id")) {
      return describe(table.newIncrementalAppendScan()
              .fromSnapshotExclusive(request.get("start-snapshot-id").asLong())
              .toSnapshot(request.get("end-snapshot-id").asLong())
              .filter(ExpressionParser.fromJson(request.get("filter").toString(), table.schema())));
    }
    TableScan scan = table.newScan();
    if (request.has("snapshot-id")) scan = scan.useSnapshot(request.get("snapshot-id").asLong());
    Expression filter = ExpressionParser.fromJson(request.get("filter").toString(), scan.schema());
    return describe(scan.filter(filter).includeColumnStats(List.of("id", "d")));
  }

  /** With the one reader that takes its rows by the residual alone. */
  private static Map<String, Object> count(Table table, JsonNode filter) throws IOException {
    int rows = 0;
    try (CloseableIterable<Record> records =
        IcebergGenerics.read(table).caseInsensitive().where(ExpressionParser.fromJson(filter.toString())).build()) {
      for (Record ignored : records) rows++;
    }
    return Map.of("rows", rows);
  }

  /** By the data file's path. */
  private static Map<String, Object> describe(Scan<?, FileScanTask, ?> scan) throws IOException {
    Map<String, Object> tasks = new TreeMap<>();
    try (CloseableIterable<FileScanTask> planned = scan.planFiles()) {
      for (FileScanTask task : planned) {
        Map<String, Object> deletes = new TreeMap<>();
        for (DeleteFile file : task.deletes()) {
          deletes.put(file.location() + "@" + file.contentOffset(), facts(file) + file.content() + file.equalityFieldIds() + file.contentSizeInBytes());
        }
        var file = task.file();
        String stats = sorted(file.valueCounts()) + sorted(file.nanValueCounts()) + sorted(file.lowerBounds()).hashCode();
        tasks.put(file.location(), Map.of("file", facts(file) + file.firstRowId() + stats, "deletes", deletes));
      }
    }
    return tasks;
  }

  private static String sorted(Map<Integer, ?> map) {
    Map<Integer, Integer> digests = new TreeMap<>();
    if (map != null) map.forEach((id, value) -> digests.put(id, value.hashCode()));
    return digests.toString();
  }

  private static String facts(ContentFile<?> file) {
    List<Object> facts = new ArrayList<>(List.of(file.format(), file.specId(), file.recordCount(), file.fileSizeInBytes()));
    facts.add(file.splitOffsets());
    for (int at = 0; at < file.partition().size(); at++) {
      Object value = file.partition().get(at, Object.class);
      facts.add(value instanceof ByteBuffer bytes ? bytes.hashCode() : value);
    }
    return facts.toString();
  }

  /** Of numbers in the column `delete`: in the whole table, or in the partition of the data file `beside`. */
  private static Map<String, Object> deleteByEquality(Table table, JsonNode request) throws IOException {
    PartitionSpec spec = table.specs().get(0);
    StructLike partition = null;
    try (CloseableIterable<FileScanTask> planned = table.newScan().planFiles()) {
      for (FileScanTask task : planned) {
        if (!task.file().location().equals(request.path("beside").asText())) continue;
        spec = task.spec();
        partition = task.partition();
      }
    }
    String column = request.get("delete").asText();
    Schema key = table.schema().select(column);
    EqualityDeleteWriter<Record> writer =
        Parquet.writeDeletes(table.io().newOutputFile(table.location() + "/data/" + UUID.randomUUID() + ".parquet"))
            .createWriterFunc(GenericParquetWriter::create)
            .rowSchema(key)
            .withSpec(spec)
            .withPartition(partition)
            .equalityFieldIds(key.columns().get(0).fieldId())
            .buildEqualityWriter();
    try (writer) {
      for (JsonNode value : request.get("values")) {
        writer.write(GenericRecord.create(key).copy(Collections.singletonMap(column, value.isNull() ? null : (Object) value.asLong())));
      }
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
    return Map.of();
  }
}
