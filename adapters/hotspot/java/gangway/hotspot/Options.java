package gangway.hotspot;

import java.util.ArrayList;
import java.util.List;

/** What follows the jar's name in {@code -javaagent}. */
final class Options {
  final List<String> normal = new ArrayList<>();
  final List<String> fast = new ArrayList<>();
  final List<String> critical = new ArrayList<>();
  final List<String> exclude = new ArrayList<>();
  final List<String> allowed = new ArrayList<>();
  /** A file's path, empty for the standard error stream, or null for no report. */
  String report;

  static Options parse(String text) throws Refusal {
    Options options = new Options();
    for (String option : text == null ? new String[0] : text.split(",")) {
      if (option.isBlank()) continue;
      String[] parts = option.split("=", 2);
      options.set(parts[0].strip(), parts.length == 2 ? parts[1].strip() : "");
    }
    return options;
  }

  private void set(String name, String value) throws Refusal {
    if (name.equals("report")) {
      report = value;
      return;
    }
    List<String> values = switch (name) {
      case "normal" -> normal;
      case "fast" -> fast;
      case "critical" -> critical;
      case "exclude" -> exclude;
      case "allow" -> allowed;
      default -> throw new Refusal("unknown option '" + name + "': the options are normal=PATTERN, "
          + "fast=PATTERN, critical=PATTERN, exclude=PATTERN, report[=FILE] and allow=FLAG");
    };
    if (value.isEmpty()) throw new Refusal("option '" + name + "' needs a value, after '='");
    values.add(value);
  }
}
