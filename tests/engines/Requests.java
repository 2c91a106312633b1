import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.shaded.com.fasterxml.jackson.core.json.JsonReadFeature;
import org.apache.iceberg.shaded.com.fasterxml.jackson.core.json.JsonWriteFeature;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.json.JsonMapper;

/**
 * Each line of input is a request in JSON, and gets a line in answer. A request names a `table`, and in `mode` who
 * plans its scans: the `client` or the `server`. NaN and the infinities are bare words, as in Python.
 */
final class Requests {
  interface Handler {
    Object answer(Catalog catalog, TableIdentifier table, JsonNode request) throws IOException;
  }

  private Requests() {}

  /** The arguments are a catalog's properties as KEY=VALUE. Ends the process when the input ends. */
  static void serve(String[] arguments, Handler handler) throws IOException {
    Map<String, Catalog> catalogs = Map.of("client", open(arguments, "client"), "server", open(arguments, "server"));
    ObjectMapper json = JsonMapper.builder()
                            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
                            .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
                            .build();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      JsonNode request = json.readTree(line);
      Catalog catalog = catalogs.get(request.get("mode").asText());
      Object answer;
      try {
        answer = handler.answer(catalog, TableIdentifier.parse(request.get("table").asText()), request);
      } catch (IOException | RuntimeException failure) {
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        answer = Map.of("error", trace.toString());
      }
      System.out.write(json.writeValueAsBytes(answer));
      System.out.println();
    }
    // At an exit, the library waits ten seconds for the thread that renews its token.
    Runtime.getRuntime().halt(0);
  }

  private static Catalog open(String[] arguments, String mode) {
    Map<String, String> properties = new HashMap<>(Map.of("scan-planning-mode", mode));
    for (String argument : arguments) properties.put(argument.split("=", 2)[0], argument.split("=", 2)[1]);
    RESTCatalog catalog = new RESTCatalog();
    catalog.initialize(mode, properties);
    return catalog;
  }
}
