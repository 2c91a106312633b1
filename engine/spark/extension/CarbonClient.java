package carbon.spark;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/**
 * Carbon's routes for engines. src/connections/wire.h has what is said of foreign tables, which only Carbon reaches.
 */
record CarbonClient(String url, String token) implements Serializable {
  static final ObjectMapper JSON = new ObjectMapper();

  private static final int PATIENCE_MS = 300_000;

  /** Once it has been answered with 200. */
  HttpURLConnection open(String route, String body) throws IOException {
    HttpURLConnection call = (HttpURLConnection) URI.create(url + route).toURL().openConnection();
    call.setConnectTimeout(PATIENCE_MS);
    call.setReadTimeout(PATIENCE_MS);
    call.setRequestProperty("Authorization", "Bearer " + token);
    call.setRequestProperty("Content-Type", "application/json");
    call.setDoOutput(true);
    try (OutputStream out = call.getOutputStream()) {
      out.write(body.getBytes(StandardCharsets.UTF_8));
    }
    if (call.getResponseCode() == HttpURLConnection.HTTP_OK) return call;
    try (InputStream refusal = call.getErrorStream()) {
      throw new ForeignFailure(
          call.getResponseCode(), refusal == null ? "" : JSON.readTree(refusal).at("/error/message").asText());
    }
  }

  JsonNode ask(String route, String[] coordinate) {
    try (InputStream answer = open(route, JSON.writeValueAsString(Map.of("coordinate", coordinate))).getInputStream()) {
      return JSON.readTree(answer);
    } catch (IOException failure) {
      throw cutOff(failure);
    }
  }

  void tell(String route, Object news) {
    try (InputStream answer = open(route, JSON.writeValueAsString(news)).getInputStream()) {
      answer.readAllBytes();
    } catch (IOException failure) {
      throw cutOff(failure);
    }
  }

  static ForeignFailure cutOff(IOException failure) {
    return new ForeignFailure(
        HttpURLConnection.HTTP_UNAVAILABLE, "Spark has lost its connection to Carbon: " + failure);
  }

  /** Without the token, since Spark prints what is in a plan. */
  @Override
  public String toString() {
    return "Carbon";
  }
}
