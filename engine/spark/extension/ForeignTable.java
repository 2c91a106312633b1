package carbon.spark;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.SupportsPushDownFilters;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A table of a foreign database, as it is there now. */
final class ForeignTable implements SupportsRead {
  /** Null for a system table. */
  final String id;
  final Map<String, Integer> fieldIds = new HashMap<>();
  private final CarbonClient client;
  private final String[] coordinate;
  private final Map<String, String> typeTexts = new HashMap<>();
  private StructType all = new StructType();

  ForeignTable(CarbonClient client, String[] coordinate) {
    this.client = client;
    this.coordinate = coordinate;
    JsonNode loaded = client.ask("/foreign/load", coordinate);
    id = loaded.get("id").textValue();
    for (JsonNode column : loaded.get("columns")) {
      String name = column.get("name").asText();
      String type = column.get("type").asText();
      typeTexts.put(name, type);
      fieldIds.put(name, column.get("field_id").asInt());
      all = all.add(name, DataType.fromDDL(type.equals("unsupported") ? "string" : type));
    }
  }

  @Override
  public String name() {
    return String.join(".", coordinate);
  }

  @Override
  public Column[] columns() {
    return Arrays.stream(all.fields())
        .map(field -> Column.create(field.name(), field.dataType()))
        .toArray(Column[] ::new);
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return new Builder();
  }

  private final class Builder implements SupportsPushDownFilters, SupportsPushDownRequiredColumns {
    private StructType wanted = all;
    private Filter[] filters = {};

    /** Spark keeps them all, since the origin may give more rows than they admit. */
    @Override
    public Filter[] pushFilters(Filter[] offered) {
      filters = offered;
      return offered;
    }

    @Override
    public Filter[] pushedFilters() {
      return filters;
    }

    @Override
    public void pruneColumns(StructType required) {
      wanted = required;
    }

    @Override
    public Scan build() {
      ObjectNode request = CarbonClient.JSON.createObjectNode();
      request.set("coordinate", CarbonClient.JSON.valueToTree(coordinate));
      ArrayNode names = request.putArray("columns");
      ArrayNode types = request.putArray("types");
      for (StructField field : wanted.fields()) {
        names.add(field.name());
        types.add(typeTexts.get(field.name()));
      }
      request.set("filter", ForeignFilters.joined("and", filters));
      return new Reading(new ForeignRows.Source(client, request.toString(), wanted));
    }
  }

  /** One task reads it all, so that the rows are those of one moment. */
  private record Reading(ForeignRows.Source source) implements Scan, Batch {
    @Override
    public StructType readSchema() {
      return source.schema();
    }

    @Override
    public String description() {
      return source.request();
    }

    @Override
    public Batch toBatch() {
      return this;
    }

    @Override
    public InputPartition[] planInputPartitions() {
      return new InputPartition[] {source};
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
      return source;
    }
  }
}
