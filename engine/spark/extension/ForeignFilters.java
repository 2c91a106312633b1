package carbon.spark;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.sources.And;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.GreaterThan;
import org.apache.spark.sql.sources.GreaterThanOrEqual;
import org.apache.spark.sql.sources.In;
import org.apache.spark.sql.sources.IsNotNull;
import org.apache.spark.sql.sources.IsNull;
import org.apache.spark.sql.sources.LessThan;
import org.apache.spark.sql.sources.LessThanOrEqual;
import org.apache.spark.sql.sources.Not;
import org.apache.spark.sql.sources.Or;
import org.apache.spark.sql.sources.StringStartsWith;

/** Spark's filters as those of src/connections/wire.h. JSON's null stands for one that has no such form. */
final class ForeignFilters {
  private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS");

  private ForeignFilters() {}

  static JsonNode joined(String op, Filter... filters) {
    ObjectNode whole = CarbonClient.JSON.createObjectNode().put("op", op);
    ArrayNode parts = whole.putArray("parts");
    for (Filter filter : filters) parts.add(of(filter));
    return whole;
  }

  private static JsonNode of(Filter filter) {
    if (filter instanceof And both) return joined("and", both.left(), both.right());
    if (filter instanceof Or either) return joined("or", either.left(), either.right());
    if (filter instanceof EqualTo it) return test("=", it.attribute(), it.value());
    if (filter instanceof Not not && not.child() instanceof EqualTo it) return test("<>", it.attribute(), it.value());
    if (filter instanceof LessThan it) return test("<", it.attribute(), it.value());
    if (filter instanceof LessThanOrEqual it) return test("<=", it.attribute(), it.value());
    if (filter instanceof GreaterThan it) return test(">", it.attribute(), it.value());
    if (filter instanceof GreaterThanOrEqual it) return test(">=", it.attribute(), it.value());
    if (filter instanceof In it) return test("in", it.attribute(), it.values());
    if (filter instanceof StringStartsWith it) return test("starts_with", it.attribute(), it.value());
    if (filter instanceof IsNull it) return test("is_null", it.attribute());
    if (filter instanceof IsNotNull it) return test("not_null", it.attribute());
    return NullNode.getInstance();
  }

  private static JsonNode test(String op, String attribute, Object... values) {
    ObjectNode test =
        CarbonClient.JSON.createObjectNode().put("op", op).put("column", Expressions.column(attribute).fieldNames()[0]);
    ArrayNode texts = test.putArray("values");
    for (Object value : values) {
      String text = textOf(value);
      if (text == null) return NullNode.getInstance();
      texts.add(text);
    }
    return test;
  }

  /** Java's older types count days before 1582 in another calendar, which Spark's own functions undo. */
  private static String textOf(Object value) {
    if (value instanceof java.sql.Date day) return textOf(LocalDate.ofEpochDay(DateTimeUtils.fromJavaDate(day)));
    if (value instanceof java.sql.Timestamp time)
      return textOf(DateTimeUtils.microsToInstant(DateTimeUtils.fromJavaTimestamp(time)));
    if (value instanceof Instant time) return textOf(LocalDateTime.ofInstant(time, ZoneOffset.UTC));
    if (value instanceof LocalDateTime time) return TIME.format(time);
    if (value instanceof Boolean flag) return flag ? "1" : "0";
    if (value instanceof BigDecimal number) return number.toPlainString();
    return value instanceof String || value instanceof Number || value instanceof LocalDate ? value.toString() : null;
  }
}
