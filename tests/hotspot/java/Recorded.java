import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

/** Starts JFR in a running program, which retransforms classes, and samples a fast native. */
class Recorded extends Tools {
  static boolean isSampled() throws IOException {
    Path file = Path.of("samples.jfr");
    try (Recording recording = new Recording()) {
      recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
      recording.start();
      check(isInStub(Fast.callerOfStatic()), "a call after JFR has started");
      for (int i = 0; i < 500; i++) Fast.burn(100_000);
      recording.dump(file);
    }
    return RecordingFile.readAllEvents(file).stream().anyMatch(sample ->
        sample.getStackTrace().getFrames().get(0).getMethod().getName().equals("burn"));
  }

  public static void main(String[] arguments) throws IOException {
    Fast.callerOfStatic();
    for (int tries = 1; !isSampled(); tries++) check(tries < 30, "no sample in a fast native");
  }
}
