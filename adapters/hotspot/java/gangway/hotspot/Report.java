package gangway.hotspot;

import java.io.FileDescriptor;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;

/** Where the agent's lines go. It avoids System.err, which the program may replace or lock. */
final class Report {
  private final PrintStream errors = printing(new FileOutputStream(FileDescriptor.err));
  private final PrintStream lines;

  /** The path is as in {@link Options#report}. */
  Report(String path) throws Refusal {
    try {
      lines = path == null ? null : path.isEmpty() ? errors : printing(new FileOutputStream(path));
    } catch (FileNotFoundException failure) {
      throw new Refusal("it cannot write the report: " + failure.getMessage());
    }
  }

  void add(String line, boolean isWarning) {
    if (lines != null && lines != errors) lines.print(line.concat("\n"));
    if (lines == errors || isWarning) errors.print("gangway: ".concat(line).concat("\n"));
  }

  private static PrintStream printing(FileOutputStream file) {
    return new PrintStream(file, true, StandardCharsets.UTF_8);
  }
}
