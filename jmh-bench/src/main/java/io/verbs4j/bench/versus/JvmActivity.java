package io.verbs4j.bench.versus;

import io.verbs4j.bench.BenchException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lays the client JVM's log of compilations and collections over the time in which the stand-in saw its latency run. */
final class JvmActivity {
    private static final Pattern FIRST_POST = Pattern.compile("loopback=0 requests=[1-9].* first_post=(\\d+)");
    private static final Pattern EVENT = Pattern.compile("^\\[(\\d+)ns].*", Pattern.MULTILINE);
    private static final int ITERATIONS = 1;
    private static final int MEAN = 5;

    private JvmActivity() {}

    static long eventsDuringRun(String device, String tool, int trips, Map<String, String> settings)
            throws IOException, InterruptedException {
        Path calls = Files.createTempFile("verbs4j-bench", ".calls");
        Path events = Files.createTempFile("verbs4j-bench", ".events");
        try {
            Map<String, String> environment = new HashMap<>(settings);
            environment.put("STANDIN_LOG", calls.toString());
            String log = "-Xlog:jit+compilation=debug,nmethod+install=info,deoptimization=debug,gc=info:file=" + events
                    + ":timenanos:filecount=0";
            Contender.Run run = new Contender(true, device, environment, List.of(log)).run(tool);

            // In a ping-pong both sides post, and the client starts later.
            long start = FIRST_POST
                    .matcher(Files.readString(calls))
                    .results()
                    .mapToLong(match -> Long.parseLong(match.group(1)))
                    .max()
                    .orElseThrow();
            long end = start + (long) (run.cell(ITERATIONS) * run.cell(MEAN) * trips * 1000);
            long before = 0;
            long during = 0;
            for (Matcher event = EVENT.matcher(Files.readString(events)); event.find(); ) {
                long time = Long.parseLong(event.group(1));
                if (time < start) {
                    before++;
                } else if (time <= end) {
                    during++;
                    System.err.println("Inside the run: " + event.group());
                }
            }
            if (before == 0) {
                throw new BenchException(
                        "This JVM logged no compilation on the stand-in's clock, so nothing can be told.");
            }
            return during;
        } finally {
            Files.delete(calls);
            Files.delete(events);
        }
    }
}
