import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.UUIDUtil;

/** Between the values of generic records and the JSON that values.py describes. */
final class Values {
  private static final HexFormat HEX = HexFormat.of();

  private Values() {}

  static List<Record> records(Types.StructType type, JsonNode rows) {
    List<Record> records = new ArrayList<>();
    for (JsonNode row : rows) records.add((Record) parse(type, row));
    return records;
  }

  private static Object parse(Type type, JsonNode json) {
    if (json.isNull()) return null;
    return switch (type.typeId()) {
      case BOOLEAN -> json.asBoolean();
      case INTEGER -> json.asInt();
      case LONG -> json.asLong();
      case FLOAT -> json.floatValue();
      case DOUBLE -> json.asDouble();
      case DECIMAL -> new BigDecimal(json.bigIntegerValue(), ((Types.DecimalType) type).scale());
      case DATE -> DateTimeUtil.dateFromDays(json.asInt());
      case TIME, TIMESTAMP -> GenericDataUtil.internalToGeneric(type, json.asLong());
      case TIMESTAMP_NANO -> {
        OffsetDateTime time = DateTimeUtil.timestamptzFromNanos(json.asLong());
        yield((Types.TimestampNanoType) type).shouldAdjustToUTC() ? time : time.toLocalDateTime();
      }
      case UUID -> UUIDUtil.convert(HEX.parseHex(json.asText()));
      case FIXED -> HEX.parseHex(json.asText());
      case BINARY -> ByteBuffer.wrap(HEX.parseHex(json.asText()));
      case STRUCT, LIST, MAP -> parseNested(type, json);
      default -> json.asText();
    };
  }

  private static Object parseNested(Type type, JsonNode json) {
    List<Types.NestedField> fields = type.asNestedType().fields();
    if (type.isStructType()) {
      Record record = GenericRecord.create(type.asStructType());
      for (var field : fields) record.setField(field.name(), parse(field.type(), json.get(field.name())))
      ;
      return record;
    }
    if (type.isListType()) {
      List<Object> list = new ArrayList<>();
      for (JsonNode element : json) list.add(parse(fields.get(0).type(), element));
      return list;
    }
    Map<Object, Object> map = new LinkedHashMap<>();
    for (JsonNode pair : json)
      map.put(parse(fields.get(0).type(), pair.get(0)), parse(fields.get(1).type(), pair.get(1)));
    return map;
  }

  static Object json(Type type, Object value) {
    if (value == null) return null;
    return switch (type.typeId()) {
      case FLOAT -> ((Float) value).doubleValue();
      case DECIMAL -> ((BigDecimal) value).unscaledValue();
      case DATE -> ((LocalDate) value).toEpochDay();
      case TIME -> DateTimeUtil.microsFromTime((LocalTime) value);
      case TIMESTAMP -> DateTimeUtil.microsFromTimestamp(inUtc(value));
      case TIMESTAMP_NANO -> DateTimeUtil.nanosFromTimestamp(inUtc(value));
      case UUID -> HEX.formatHex(UUIDUtil.convert((UUID) value));
      case FIXED -> HEX.formatHex((byte[]) value);
      case BINARY -> HEX.formatHex(ByteBuffers.toByteArray((ByteBuffer) value));
      case STRUCT, LIST, MAP -> nestedJson(type.asNestedType().fields(), value);
      default -> value;
    };
  }

  private static LocalDateTime inUtc(Object value) {
    return value instanceof OffsetDateTime time ? time.toLocalDateTime() : (LocalDateTime) value;
  }

  private static Object nestedJson(List<Types.NestedField> fields, Object value) {
    if (value instanceof Record record) {
      Map<String, Object> object = new LinkedHashMap<>();
      for (var field : fields) object.put(field.name(), json(field.type(), record.getField(field.name())));
      return object;
    }
    Type first = fields.get(0).type();
    if (value instanceof List<?> list) return list.stream().map(element -> json(first, element)).toList();
    List<Object> pairs = new ArrayList<>();
    ((Map<?, ?>) value).forEach((key, held) -> pairs.add(Arrays.asList(json(first, key), json(fields.get(1).type(), held))));
    return pairs;
  }
}
