package carbon.spark;

/** A row of a load that does not fit its plan. Carbon then has the embedded engine read all rows, to say why. */
final class Misfit extends RuntimeException {
  private static final long serialVersionUID = 1;

  Misfit(String why) {
    super("[CARBON_MISFIT] " + why);
  }
}
