package carbon.spark;

import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.univocity.parsers.csv.CsvParser;
import com.univocity.parsers.csv.CsvParserSettings;
import com.univocity.parsers.csv.UnescapedQuoteHandling;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringReader;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.io.input.SequenceReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetReader;
import org.apache.parquet.hadoop.api.ReadSupport;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.RebaseDateTime;
import org.apache.spark.sql.execution.datasources.parquet.ParquetReadSupport;
import org.apache.spark.sql.internal.LegacyBehaviorPolicy;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/** A file's rows, from the libraries that Spark itself reads its format with. */
interface FileRows {
  /** Gives a cell by its source in the plan: a text, a piece of JSON, or one of Spark's values. Null at the end. */
  Function<JsonNode, Object> next() throws IOException;

  private static BufferedReader textOf(TicketedFile file) throws IOException {
    InputStream bytes = new BufferedInputStream(file.newStream());
    String compression = file.plan().get("compression").asText();
    if (!compression.isEmpty()) {
      var names = Map.of("gzip", "gz", "bz2", "bzip2", "lz4", "lz4-framed");
      bytes = new CompressorStreamFactory(true).createCompressorInputStream(
          names.getOrDefault(compression, compression), bytes);
    }
    String encoding = file.plan().get("encoding").asText();
    var text = new BufferedReader(
        new InputStreamReader(bytes, Charset.forName(encoding.isEmpty() ? "UTF-8" : encoding).newDecoder()));
    text.mark(1);
    if (text.read() != '\uFEFF') text.reset();
    for (int line = 1; line < file.plan().get("first_line").asInt(); line++) text.readLine();
    return text;
  }

  private static Reader withOneLineEnd(BufferedReader text) {
    Iterable<Reader> lines = () -> text.lines().<Reader>map(line -> new StringReader(line + "\n")).iterator();
    return new SequenceReader(lines);
  }

  static FileRows ofCsv(TicketedFile file, JsonNode load) throws IOException {
    JsonNode plan = file.plan();
    String lineEnd = plan.get("has_crlf").asBoolean() ? "\r\n" : "\n";
    var settings = new CsvParserSettings();
    settings.getFormat().setDelimiter(plan.get("delimiter").asText());
    settings.getFormat().setLineSeparator(lineEnd);
    settings.getFormat().setQuoteEscape(load.get("escape").asText().charAt(0));
    settings.getFormat().setCharToEscapeQuoteEscaping(load.get("escape").asText().charAt(0));
    settings.setCommentProcessingEnabled(false);
    settings.setIgnoreLeadingWhitespaces(plan.get("is_spaced").asBoolean());
    settings.setIgnoreTrailingWhitespaces(false);
    settings.setNormalizeLineEndingsWithinQuotes(false);
    settings.setUnescapedQuoteHandling(UnescapedQuoteHandling.RAISE_ERROR);
    settings.setEmptyValue(plan.get("quotes_all").asBoolean() ? null : "");
    settings.setMaxCharsPerColumn(8 << 20);
    settings.setMaxColumns(8192);
    settings.setReadInputOnSeparateThread(false);
    // The parser would close a quote that is still open at the end, so it must arrive at one more row.
    String lastRow = "end of the file " + plan.get("ticket").asText().hashCode() + "\uFFFF";
    settings.setErrorContentLength(0);
    BufferedReader text = textOf(file);
    var parser = new CsvParser(settings);
    parser.beginParsing(new SequenceReader(plan.get("unifies_line_ends").asBoolean() ? withOneLineEnd(text) : text,
        new StringReader(lineEnd + "\"" + lastRow + "\"")));
    int width = plan.get("width").asInt();
    boolean isChecked = load.get("is_checked").asBoolean();
    return () -> {
      String[] cells = parser.parseNext();
      while (cells != null && Arrays.stream(cells).allMatch(cell -> cell == null || cell.isBlank()))
        cells = parser.parseNext();
      if (cells == null) throw new Misfit("A quote is not closed");
      if (lastRow.equals(cells[0])) return null;
      String[] row = cells;
      if (row.length < width || Arrays.stream(row, width, row.length).anyMatch(cell -> cell != null && !cell.isEmpty()))
        throw new Misfit("A row has another number of values");
      for (String cell : row) {
        if (cell != null && !isChecked && (cell.endsWith("\r") || cell.startsWith(" \"")))
          throw new Misfit("A line end or a quote is out of place");
      }
      return source -> row[source.asInt()];
    };
  }

  static FileRows ofJson(TicketedFile file) throws IOException {
    MappingIterator<JsonNode> rows =
        JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS, JsonReadFeature.ALLOW_TRAILING_COMMA)
            .build()
            .readerFor(JsonNode.class)
            .readValues(textOf(file));
    return () -> {
      if (!rows.hasNextValue()) return null;
      JsonNode row = rows.nextValue();
      if (!row.isObject()) throw new Misfit("A row is no object");
      return source -> row.get(source.asText());
    };
  }

  /** `wanted` has the file's own names, with the table's types. */
  static FileRows ofParquet(TicketedFile file, StructType wanted) throws IOException {
    var settings = new Configuration(false);
    settings.set(ParquetReadSupport.SPARK_ROW_REQUESTED_SCHEMA(), wanted.json());
    for (String on : new String[] {"caseSensitive", "parquet.int96AsTimestamp", "parquet.inferTimestampNTZ.enabled"})
      settings.setBoolean("spark.sql." + on, true);
    for (String off :
        new String[] {"parquet.binaryAsString", "legacy.parquet.nanosAsLong", "parquet.fieldId.read.enabled"})
      settings.setBoolean("spark.sql." + off, false);
    var asWritten = new RebaseDateTime.RebaseSpec(LegacyBehaviorPolicy.CORRECTED(), Option.empty());
    ParquetReader<InternalRow> reader =
        new ParquetReader
            .Builder<InternalRow>(file) {
              @Override
              protected ReadSupport<InternalRow> getReadSupport() {
                return new ParquetReadSupport(Option.empty(), false, asWritten, asWritten);
              }
            }
            .withConf(settings)
            .build();
    return () -> {
      InternalRow row = reader.read();
      if (row == null) return null;
      return source -> {
        int place = wanted.fieldIndex(source.asText());
        return row.isNullAt(place) ? null : row.get(place, wanted.fields()[place].dataType());
      };
    };
  }
}
