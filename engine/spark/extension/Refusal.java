package carbon.spark;

/** Carbon knows it by the start of its message. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  Refusal(String what) {
    super("[CARBON_BOX] " + what + " is not allowed in Carbon's SQL");
  }
}
