package carbon.spark;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.HttpURLConnection;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** One scan's rows, from the frames of src/connections/wire.h. */
final class ForeignRows implements PartitionReader<InternalRow> {
  record Source(CarbonClient client, String request, StructType schema)
      implements InputPartition, PartitionReaderFactory {
    @Override
    public PartitionReader<InternalRow> createReader(InputPartition partition) {
      try {
        return new ForeignRows(client.open("/foreign/scan", request), schema);
      } catch (IOException failure) {
        throw CarbonClient.cutOff(failure);
      }
    }
  }

  private static final int UNPROCESSABLE = 422;

  private final HttpURLConnection call;
  private final DataInputStream frames;
  private final List<Function<byte[], Object>> readers;
  private InternalRow row;

  private ForeignRows(HttpURLConnection call, StructType schema) throws IOException {
    this.call = call;
    frames = new DataInputStream(new BufferedInputStream(call.getInputStream(), 1 << 16));
    readers = Arrays.stream(schema.fields()).map(field -> readerOf(field.dataType())).toList();
  }

  @Override
  public boolean next() {
    try {
      int frame = frames.readUnsignedByte();
      for (; frame == 'W'; frame = frames.readUnsignedByte()) TaskContext.get().killTaskIfInterrupted();
      if (frame == 'E') return false;
      if (frame != 'R') {
        int status = text(field()).equals("unavailable") ? HttpURLConnection.HTTP_UNAVAILABLE : UNPROCESSABLE;
        throw new ForeignFailure(status, text(field()));
      }
      Object[] values = new Object[readers.size()];
      for (int at = 0; at < values.length; at++) {
        byte[] bytes = field();
        values[at] = bytes == null ? null : readers.get(at).apply(bytes);
      }
      row = new GenericInternalRow(values);
      return true;
    } catch (IOException failure) {
      throw CarbonClient.cutOff(failure);
    }
  }

  @Override
  public InternalRow get() {
    return row;
  }

  @Override
  public void close() {
    call.disconnect();
  }

  private byte[] field() throws IOException {
    int length = frames.readInt();
    if (length < 0) return null;
    byte[] bytes = new byte[length];
    frames.readFully(bytes);
    return bytes;
  }

  private static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  private static Function<byte[], Object> readerOf(DataType type) {
    if (type instanceof DecimalType decimal)
      return bytes -> Decimal.apply(new BigDecimal(text(bytes)), decimal.precision(), decimal.scale());
    return switch (type.simpleString()) {
      case "boolean" -> bytes -> bytes[0] == '1';
      case "smallint" -> bytes -> Short.valueOf(text(bytes));
      case "int" -> bytes -> Integer.valueOf(text(bytes));
      case "bigint" -> bytes -> Long.valueOf(text(bytes));
      case "float" -> bytes -> Float.valueOf(text(bytes));
      case "double" -> bytes -> Double.valueOf(text(bytes));
      case "date" -> bytes -> (int) LocalDate.parse(text(bytes)).toEpochDay();
      case "timestamp", "timestamp_ntz" ->
        bytes -> DateTimeUtils.localDateTimeToMicros(LocalDateTime.parse(text(bytes).replace(' ', 'T')));
      case "binary" -> bytes -> bytes;
      default -> UTF8String::fromBytes;
    };
  }
}
