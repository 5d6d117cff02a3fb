/** Loads no library, so its native can only be found in that of an agent. */
class InAgent {
  public static void main(String[] arguments) {
    System.out.println(Critical.mix(1, 2, 3, 4, 5, 6, 7, 8));
  }
}
