package gangway.hotspot;

/** Why the agent will not start, in one line for the user. */
final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  Refusal(String reason) {
    super(reason);
  }
}
