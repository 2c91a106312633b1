import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.DeleteFilter;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.deletes.DeleteCounter;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.PartitionUtil;

/** Reads a table file by file, which IcebergGenerics does not offer, from the same parts. */
final class Rows {
  private Rows() {}

  static List<FileScanTask> tasks(Table table, Expression filter) throws IOException {
    List<FileScanTask> tasks = new ArrayList<>();
    try (CloseableIterable<FileScanTask> planned = table.newScan().filter(filter).planFiles()) {
      planned.forEach(tasks::add);
    }
    return tasks;
  }

  /** The live rows that pass the task's residual. Each has `columns`, then `_pos` and what the deletes need. */
  static List<Record> of(Table table, FileScanTask task, Schema columns) throws IOException {
    Deletes deletes = new Deletes(table, task, TypeUtil.join(columns, new Schema(MetadataColumns.ROW_POSITION)));
    Schema schema = deletes.requiredSchema();
    Map<Integer, ?> constants = new HashMap<>(PartitionUtil.constantsMap(task, GenericDataUtil::internalToGeneric));
    // With a partition's value for one of its fields, the reader never finds a struct null.
    constants.keySet().removeIf(id -> schema.asStruct().field(id) == null);
    Evaluator residual = new Evaluator(schema.asStruct(), task.residual());
    List<Record> rows = new ArrayList<>();
    try (CloseableIterable<Record> stored = Parquet.read(table.io().newInputFile(task.file()))
             .project(schema)
             .filter(task.residual())
             .createReaderFunc(file -> GenericParquetReaders.buildReader(schema, file, constants))
             .build()) {
      for (Record row : deletes.filter(stored)) {
        if (residual.eval(deletes.asStructLike(row))) rows.add(row);
      }
    }
    return rows;
  }

  /** Finds the columns of equality deletes in older schemas too. Another column may have their name by now. */
  private static final class Deletes extends DeleteFilter<Record> {
    private final Table table;

    Deletes(Table table, FileScanTask task, Schema columns) {
      super(task.file().location(), task.deletes(), id -> newestField(table, id), columns, new DeleteCounter(), true);
      this.table = table;
    }

    private static Types.NestedField newestField(Table table, int id) {
      if (table.schema().findField(id) != null) return table.schema().findField(id);
      return table.schemas()
          .values()
          .stream()
          .sorted(Comparator.comparing(Schema::schemaId).reversed())
          .map(schema -> schema.findField(id))
          .filter(Objects::nonNull)
          .findFirst()
          .map(field -> Types.NestedField.from(field).withName("dropped " + id).build())
          .orElseThrow();
    }

    @Override
    protected StructLike asStructLike(Record row) {
      return new InternalRecordWrapper(requiredSchema().asStruct()).wrap(row);
    }

    @Override
    protected InputFile getInputFile(String location) {
      return table.io().newInputFile(location);
    }
  }
}
