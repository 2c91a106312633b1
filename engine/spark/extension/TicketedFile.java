package carbon.spark;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;

/** One file of a load, whose bytes Carbon gives for its ticket. */
record TicketedFile(CarbonClient client, JsonNode plan) implements InputFile {
  private static final int PIECE_BYTES = 8 << 20;

  @Override
  public long getLength() {
    return plan.get("bytes").asLong();
  }

  @Override
  public SeekableInputStream newStream() {
    Bytes bytes = new Bytes();
    return new DelegatingSeekableInputStream(bytes) {
      @Override
      public long getPos() {
        return bytes.position;
      }

      @Override
      public void seek(long position) {
        bytes.position = position;
      }
    };
  }

  /** Without the ticket, since Parquet's errors have this. */
  @Override
  public String toString() {
    return plan.get("name").asText();
  }

  private final class Bytes extends InputStream {
    long position;
    private long pieceStart;
    private byte[] piece = {};

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] out, int at, int wanted) throws IOException {
      if (position >= getLength()) return -1;
      if (position < pieceStart || position >= pieceStart + piece.length) {
        var request = Map.of(
            "ticket", plan.get("ticket"), "offset", position, "bytes", Math.min(PIECE_BYTES, getLength() - position));
        try (InputStream answer =
                 client.open("/files", CarbonClient.JSON.writeValueAsString(request)).getInputStream()) {
          piece = answer.readAllBytes();
        }
        pieceStart = position;
      }
      int count = (int) Math.min(wanted, pieceStart + piece.length - position);
      System.arraycopy(piece, (int) (position - pieceStart), out, at, count);
      position += count;
      return count;
    }
  }
}
