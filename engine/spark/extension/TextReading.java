package carbon.spark;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;

/** What engine/duckdb/load/reading.h calls a Reading. It throws unless the value is exactly what the text says. */
final class TextReading {
  private static final Set<String> NULLS = Set.of("", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N");
  private static final List<String> TRUTHS = List.of("false", "true", "0", "1", "f", "t", "n", "y", "no", "yes");
  private static final Map<String, Double> SPECIAL = Map.of("nan", Double.NaN, "inf", Double.POSITIVE_INFINITY,
      "infinity", Double.POSITIVE_INFINITY, "-inf", Double.NEGATIVE_INFINITY, "-infinity", Double.NEGATIVE_INFINITY);
  private static final Map<Character, String> FIELDS = Map.of(
      'd', "d", 'm', "M", 'Y', "uuuu", 'b', "MMM", 'B', "MMMM", 'H', "H", 'I', "h", 'M', "mm", 'S', "ss", 'p', "a");
  private static final Pattern CODE = Pattern.compile("-?\\d+[eE]\\d+");
  private static final String ANY_OFFSET = "[ ][XXX][XX][X]";

  private final boolean isGuess;
  private final boolean isBare;
  private final boolean hasComma;
  private final String readAs;
  private final ZoneId zone;
  private final Pattern number;
  private final DateTimeFormatter moment;

  TextReading(JsonNode plan, ZoneId zone) {
    isGuess = plan.path("is_guess").asBoolean();
    isBare = plan.path("is_bare").asBoolean();
    hasComma = plan.path("has_comma").asBoolean();
    readAs = plan.path("type").asText();
    this.zone = zone;
    String whole =
        "[1-9]\\d{0,2}(?:[" + (hasComma ? "." : ",") + "\u00A0\u202F]\\d{3})+|" + (isGuess ? "0|[1-9]\\d*|" : "\\d*");
    number = Pattern.compile((isGuess ? "-?" : "[-+]?") + "(?:" + whole + ")(?:" + (hasComma ? "," : "\\.")
        + "\\d*)?(?:[eE][-+]?\\d{1,3})?");
    moment = formatterFor(plan.path("date_format").asText());
  }

  private static DateTimeFormatter formatterFor(String format) {
    var made = new DateTimeFormatterBuilder().parseCaseInsensitive();
    if (format.isEmpty())
      made.appendPattern("uuuu-MM-dd[[ ]['T']")
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .appendPattern(ANY_OFFSET + "[VV]]");
    for (int at = 0; at < format.length(); at++) {
      char field = format.charAt(at) == '%' ? format.charAt(++at) : 0;
      switch (field) {
        case 0 -> made.appendLiteral(format.charAt(at));
        case 'y' -> made.appendValueReduced(ChronoField.YEAR, 2, 2, 1969);
        case 'f', 'n', 'g' -> made.appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, false);
        case 'z' -> made.appendPattern(ANY_OFFSET);
        default -> {
          if (!FIELDS.containsKey(field)) throw new ForeignFailure(400, "Spark has no %" + field + " in a date format");
          // Fields with nothing between them have all their digits.
          boolean isPacked = format.matches(".*%[YymdHMS]%[YymdHMS].*") && "dmH".indexOf(field) >= 0;
          made.appendPattern(FIELDS.get(field).repeat(isPacked ? 2 : 1));
        }
      }
    }
    if (!format.isEmpty() && !format.contains("%M"))
      made.appendPattern("[ h:mm[:ss] a][ H:mm[:ss[")
          .appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, true)
          .appendPattern("]]]");
    return made.toFormatter(Locale.ENGLISH).withResolverStyle(ResolverStyle.STRICT);
  }

  Object read(String padded, DataType type) {
    String text = padded.strip();
    boolean mustBeEmpty = readAs.equals("STRING");
    if (mustBeEmpty ? text.isEmpty() : NULLS.contains(text)) return null;
    if (type instanceof DecimalType decimal) {
      BigDecimal value = numberIn(text);
      require(!isGuess || !isWhole(text) || value.precision() <= 18);
      value = value.setScale(decimal.scale(), RoundingMode.UNNECESSARY);
      require(value.precision() <= decimal.precision());
      return Decimal.apply(value, decimal.precision(), decimal.scale());
    }
    return switch (type.simpleString()) {
      case "boolean" -> {
        int place = TRUTHS.indexOf(text.toLowerCase(Locale.ROOT));
        require(place >= 0 && (place < 2 || !isGuess));
        yield place % 2 == 1;
      }
      case "tinyint" -> numberIn(text).byteValueExact();
      case "smallint" -> numberIn(text).shortValueExact();
      case "int" -> numberIn(text).intValueExact();
      case "bigint" -> {
        require(!isGuess || isWhole(text));
        yield numberIn(text).longValueExact();
      }
      case "float" -> (float) realIn(text, true);
      case "double" -> realIn(text, false);
      case "date", "timestamp", "timestamp_ntz" -> momentIn(text, type.simpleString());
      default -> throw new Misfit("A value does not fit its column");
    };
  }

  private static void require(boolean fits) {
    if (!fits) throw new Misfit("A value does not fit its column");
  }

  private boolean isWhole(String text) {
    return text.indexOf(hasComma ? ',' : '.') < 0 && text.indexOf('e') < 0 && text.indexOf('E') < 0;
  }

  private BigDecimal numberIn(String text) {
    require(number.matcher(text).matches() && !(isGuess && CODE.matcher(text).matches()));
    require(!isBare || (text.indexOf('.') < 0 && text.indexOf(',') < 0));
    return new BigDecimal(
        text.replace(hasComma ? "." : ",", "").replace("\u00A0", "").replace("\u202F", "").replace(',', '.'));
  }

  private double realIn(String text, boolean isFloat) {
    Double special = SPECIAL.get(text.toLowerCase(Locale.ROOT));
    if (special != null) return special;
    BigDecimal exact = numberIn(text).stripTrailingZeros();
    double value = isFloat ? exact.floatValue() : exact.doubleValue();
    if (isWhole(text)) {
      require(new BigDecimal(value).compareTo(exact) == 0 && (!isGuess || exact.precision() - exact.scale() <= 15));
    } else if (isGuess || !Double.isFinite(value)) {
      require(new BigDecimal(value).round(new MathContext(exact.precision(), RoundingMode.HALF_EVEN)).compareTo(exact)
          == 0);
    }
    return value == 0 && text.startsWith("-") ? -0.0 : value;
  }

  private Object momentIn(String text, String type) {
    TemporalAccessor parsed = moment.parse(text);
    LocalTime time = parsed.query(TemporalQueries.localTime());
    ZoneId offset = parsed.query(TemporalQueries.zone());
    LocalDateTime local = LocalDate.from(parsed).atTime(time != null ? time : LocalTime.MIDNIGHT);
    require(local.getNano() % 1000 == 0 && (offset != null) == readAs.equals("TIMESTAMP_LTZ"));
    if (type.equals("timestamp"))
      return DateTimeUtils.instantToMicros(local.atZone(offset != null ? offset : zone).toInstant());
    if (type.equals("timestamp_ntz")) return DateTimeUtils.localDateTimeToMicros(local);
    require(time == null || (!isGuess && time.equals(LocalTime.MIDNIGHT)));
    return (int) local.toLocalDate().toEpochDay();
  }
}
