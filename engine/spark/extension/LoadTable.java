package carbon.spark;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.StreamSupport;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The rows of a COPY INTO's files, by the plan that engine/duckdb/load/spark_plan.cc has made. Each file is a task. */
final class LoadTable implements SupportsRead, Scan, Batch {
  private static final String PLAN = "spark.carbon.load";

  private record File(JsonNode plan) implements InputPartition {}

  private record Readers(CarbonClient client, JsonNode load, StructType schema, ZoneId zone)
      implements PartitionReaderFactory {
    @Override
    public PartitionReader<InternalRow> createReader(InputPartition file) {
      return new LoadRows(client, load, ((File) file).plan(), schema, zone);
    }
  }

  private final JsonNode files;
  private final Readers readers;

  /** Only a load's own statement has a plan. */
  static boolean isNamed(Identifier name) {
    return Arrays.equals(name.namespace(), new String[] {"_carbon_files"})
        && !SQLConf.get().getConfString(PLAN, "").isEmpty();
  }

  LoadTable(CarbonClient client) {
    ObjectNode load;
    try {
      load = (ObjectNode) CarbonClient.JSON.readTree(SQLConf.get().getConfString(PLAN));
    } catch (JsonProcessingException failure) {
      throw new UncheckedIOException(failure);
    }
    files = load.remove("files");
    StructType schema = new StructType();
    for (JsonNode column : load.get("columns")) {
      schema = schema.add(column.get("name").asText(), DataType.fromDDL(column.get("type").asText()));
    }
    readers = new Readers(client, load, schema, ZoneId.of(SQLConf.get().sessionLocalTimeZone()));
  }

  @Override
  public String name() {
    return "the load's files";
  }

  @Override
  public Column[] columns() {
    return Arrays.stream(readSchema().fields())
        .map(field -> Column.create(field.name(), field.dataType()))
        .toArray(Column[] ::new);
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return () -> this;
  }

  @Override
  public StructType readSchema() {
    return readers.schema();
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public InputPartition[] planInputPartitions() {
    return StreamSupport.stream(files.spliterator(), false).map(File::new).toArray(InputPartition[] ::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return readers;
  }
}
