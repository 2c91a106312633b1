package carbon.spark;

/** Carbon knows it by the start of its message. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** For what could reach out of the box. */
  Refusal(String what) {
    this("[CARBON_BOX] ", what + " is not allowed in Carbon's SQL");
  }

  private Refusal(String mark, String message) {
    super(mark + message);
  }

  /** For a missing feature, or a mistake. */
  static Refusal lacking(String message) {
    return new Refusal("[CARBON_LACKS] ", message);
  }
}
