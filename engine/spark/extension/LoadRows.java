package carbon.spark;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.ZoneId;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** One file's rows, with each value as the embedded engine would load it, or a Misfit. */
final class LoadRows implements PartitionReader<InternalRow> {
  private final TicketedFile file;
  private final JsonNode load;
  private final JsonNode sources;
  private final StructType schema;
  private final TextReading[] readings;
  private final TextReading inJson;
  private final TextReading doubleInJson;
  private FileRows rows;
  private InternalRow row;

  LoadRows(CarbonClient client, JsonNode load, JsonNode plan, StructType schema, ZoneId zone) {
    file = new TicketedFile(client, plan);
    this.load = load;
    this.schema = schema;
    sources = plan.get("sources");
    readings = new TextReading[schema.size()];
    for (int at = 0; at < readings.length; at++) {
      JsonNode reading = load.get("columns").get(at).get("reading");
      if (reading != null) readings[at] = new TextReading(reading, zone);
    }
    inJson = new TextReading(CarbonClient.JSON.createObjectNode(), zone);
    doubleInJson = new TextReading(CarbonClient.JSON.createObjectNode().put("is_guess", true), zone);
  }

  private FileRows open() throws IOException {
    String format = file.plan().get("format").asText();
    if (format.endsWith("sv")) return FileRows.ofCsv(file, load);
    if (format.startsWith("json")) return FileRows.ofJson(file);
    StructType wanted = new StructType();
    for (int at = 0; at < readings.length; at++) {
      if (sources.get(at).isTextual()) wanted = wanted.add(sources.get(at).asText(), schema.fields()[at].dataType());
    }
    return FileRows.ofParquet(file, wanted);
  }

  @Override
  public boolean next() {
    try {
      if (rows == null) rows = open();
      Function<JsonNode, Object> cells = rows.next();
      if (cells == null) return false;
      Object[] values = new Object[readings.length];
      for (int at = 0; at < values.length; at++) {
        JsonNode source = sources.get(at);
        if (!source.isNull())
          values[at] = valueOf(source.isObject() ? source.get("constant") : cells.apply(source), at);
      }
      row = new GenericInternalRow(values);
      return true;
    } catch (ForeignFailure failure) {
      throw failure;
    } catch (IOException | RuntimeException failure) {
      throw new Misfit("Spark cannot read " + file + ": " + failure.getMessage());
    }
  }

  @Override
  public InternalRow get() {
    return row;
  }

  @Override
  public void close() {}

  private Object valueOf(Object cell, int place) {
    DataType type = schema.fields()[place].dataType();
    if (cell instanceof JsonNode node) {
      if (node.isNull() || type instanceof StructType || type instanceof ArrayType) return nested(node, type);
      cell = textOf(node);
    }
    if (!(cell instanceof String || cell instanceof UTF8String)) return cell;
    String text =
        load.get("trim").asBoolean() ? cell.toString().replaceAll("^\\p{Zs}+|\\p{Zs}+$", "") : cell.toString();
    if (text.equals(load.get("null").textValue())) return null;
    return readings[place] != null ? readings[place].read(text, type) : UTF8String.fromString(text);
  }

  private static String textOf(JsonNode node) {
    if (node.isBigDecimal()) return node.decimalValue().toPlainString();
    return node.isContainerNode() ? node.toString() : node.asText();
  }

  private Object nested(JsonNode node, DataType type) {
    if (node == null || node.isNull()) return null;
    if (type instanceof ArrayType list && node.isArray()) {
      Object[] items = new Object[node.size()];
      for (int at = 0; at < items.length; at++) items[at] = nested(node.get(at), list.elementType());
      return new GenericArrayData(items);
    }
    if (type instanceof StructType struct && node.isObject()) {
      Object[] fields = new Object[struct.size()];
      node.properties().forEach(field -> {
        int place = struct.fieldIndex(field.getKey());
        fields[place] = nested(field.getValue(), struct.fields()[place].dataType());
      });
      return new GenericInternalRow(fields);
    }
    if (type.simpleString().equals("double")) return doubleInJson.read(textOf(node), type);
    return type.simpleString().equals("string") ? UTF8String.fromString(textOf(node)) : inJson.read(textOf(node), type);
  }
}
