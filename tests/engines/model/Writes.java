import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.DeleteGranularity;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.DeleteWriteResult;
import org.apache.iceberg.io.FanoutDataWriter;
import org.apache.iceberg.io.FanoutPositionOnlyDeleteWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.io.PartitioningDVWriter;
import org.apache.iceberg.io.PartitioningWriter;
import org.apache.iceberg.types.Comparators;

/** Commits to a table, whose first column is a unique `id`. */
final class Writes {
  private final Table table;
  private final OutputFileFactory files;

  Writes(Table table) {
    this.table = table;
    files = OutputFileFactory.builderFor(table, 0, 0).format(FileFormat.PARQUET).build();
  }

  void append(List<Record> rows) throws IOException {
    var append = table.newAppend();
    write(table.schema(), rows).forEach(append::appendFile);
    append.commit();
  }

  /**
   * Deletes in the partition of the row `beside`, or everywhere if that is null, and adds `rows` in the same commit.
   * Gives the ids of the rows that the deletes were held against.
   */
  List<Object> deleteByEquality(Schema key, int[] fieldIds, List<Record> keys, Long beside, List<Record> rows)
      throws IOException {
    Map<FileScanTask, List<Object>> ids = idsByFile();
    FileScanTask home = ids.keySet().stream().filter(task -> ids.get(task).contains(beside)).findAny().orElse(null);
    PartitionSpec spec = home != null
        ? home.spec()
        : table.specs().values().stream().filter(PartitionSpec::isUnpartitioned).findFirst().orElseThrow();
    StructLike partition = home != null && spec.isPartitioned() ? home.partition() : null;
    var writer = new GenericFileWriterFactory.Builder(table)
                     .equalityDeleteRowSchema(key)
                     .equalityFieldIds(fieldIds)
                     .build()
                     .newEqualityDeleteWriter(files.newOutputFile(), spec, partition);
    try (writer) {
      writer.write(keys);
    }
    RowDelta delta = table.newRowDelta().addDeletes(writer.toDeleteFile());
    write(table.schema(), rows).forEach(delta::addRows);
    delta.commit();

    List<Object> reached = new ArrayList<>();
    var order = Comparators.forType(spec.partitionType());
    ids.forEach((task, held) -> {
      if (partition == null || task.spec().specId() == spec.specId() && order.compare(task.partition(), partition) == 0)
        reached.addAll(held);
    });
    return reached;
  }

  /** With deletion vectors from format 3 on. */
  void deleteByPosition(Set<Long> ids, DeleteGranularity granularity) throws IOException {
    Map<String, PositionDeleteIndex> earlier = new HashMap<>();
    var loader = new BaseDeleteLoader(table.io()::newInputFile);
    var writers = new GenericFileWriterFactory.Builder(table).build();
    PartitioningWriter<PositionDelete<Record>, DeleteWriteResult> writer = TableUtil.formatVersion(table) >= 3
        ? new PartitioningDVWriter<>(files, earlier::get)
        : new FanoutPositionOnlyDeleteWriter<>(writers, files, table.io(), Long.MAX_VALUE, granularity);
    try (writer) {
      for (FileScanTask task : Rows.tasks(table, Expressions.alwaysTrue())) {
        String path = task.file().location();
        var positions = task.deletes().stream().filter(file -> file.equalityFieldIds() == null).toList();
        if (!positions.isEmpty()) earlier.put(path, loader.loadPositionDeletes(positions, path));
        for (Record row : Rows.of(table, task, table.schema())) {
          if (!ids.contains(row.get(0))) continue;
          var delete = PositionDelete.<Record>create().set(path, (Long) row.getField("_pos"));
          writer.write(delete, task.spec(), task.partition());
        }
      }
    }
    RowDelta delta = table.newRowDelta().validateFromSnapshot(table.currentSnapshot().snapshotId());
    writer.result().deleteFiles().forEach(delta::addDeletes);
    writer.result().rewrittenDeleteFiles().forEach(delta::removeDeletes);
    delta.commit();
  }

  /** Rewrites the files that hold one of the ids. Without ids it rewrites all, and removes the delete files. */
  void compact(Set<Long> ids) throws IOException {
    Schema schema = withLineage(table);
    RewriteFiles rewrite = table.newRewrite().validateFromSnapshot(table.currentSnapshot().snapshotId());
    if (TableUtil.formatVersion(table) >= 2) rewrite.dataSequenceNumber(table.currentSnapshot().sequenceNumber());
    List<Record> kept = new ArrayList<>();
    for (FileScanTask task : Rows.tasks(table, Expressions.alwaysTrue())) {
      List<Record> rows = Rows.of(table, task, schema);
      if (!ids.isEmpty() && rows.stream().noneMatch(row -> ids.contains(row.get(0)))) continue;
      kept.addAll(rows);
      rewrite.deleteFile(task.file());
    }
    for (ContentFile<?> file : Manifests.liveFiles(table)) {
      if (ids.isEmpty() && file instanceof DeleteFile deletes) rewrite.deleteFile(deletes);
    }
    write(schema, kept).forEach(rewrite::addFile);
    rewrite.commit();
  }

  static Schema withLineage(Table table) {
    return TableUtil.supportsRowLineage(table) ? MetadataColumns.schemaWithRowLineage(table.schema()) : table.schema();
  }

  private Map<FileScanTask, List<Object>> idsByFile() throws IOException {
    Map<FileScanTask, List<Object>> ids = new HashMap<>();
    for (FileScanTask task : Rows.tasks(table, Expressions.alwaysTrue()))
      ids.put(task, Rows.of(table, task, table.schema()).stream().map(row -> row.get(0)).toList());
    return ids;
  }

  private List<DataFile> write(Schema schema, List<Record> rows) throws IOException {
    var writers = new GenericFileWriterFactory.Builder(table).dataSchema(schema).build();
    var writer = new FanoutDataWriter<>(writers, files, table.io(), Long.MAX_VALUE);
    try (writer) {
      for (Record row : rows) {
        PartitionKey partition = new PartitionKey(table.spec(), schema);
        partition.partition(new InternalRecordWrapper(schema.asStruct()).wrap(row));
        writer.write(row, table.spec(), partition);
      }
    }
    return writer.result().dataFiles();
  }
}
