package carbon.spark;

import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** A column of a table, or a field inside one, that a value was made from. `type` is null for a foreign table's. */
record Traced(String table, int fieldId, String column, Type type, boolean isCopy) {
  static Set<Traced> computed(Set<Traced> origins) {
    return origins.stream().map(Traced::computed).collect(Collectors.toSet());
  }

  Traced computed() {
    return new Traced(table, fieldId, column, type, false);
  }

  Traced inside(String name) {
    Types.NestedField field =
        isCopy && type != null && type.isStructType() ? type.asStructType().caseInsensitiveField(name) : null;
    return field == null ? computed()
                         : new Traced(table, field.fieldId(), column + "." + field.name(), field.type(), true);
  }

  /** As src/access/derivation.h has it. */
  Map<String, Object> toJson() {
    return Map.of("table", table, "field_id", fieldId, "column", column, "is_copy", isCopy);
  }
}
