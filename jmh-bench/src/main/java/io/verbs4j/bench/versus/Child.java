package io.verbs4j.bench.versus;

import io.verbs4j.bench.support.BenchException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A contender's process. Its output goes to a file, so that no thread of ours wakes while it runs. */
final class Child implements AutoCloseable {
    private static final int PATIENCE_MINUTES = 10;

    private final List<String> command;
    private final Path output;
    private final long startedAt;
    private final Process process;

    Child(List<String> command, Map<String, String> environment) throws IOException {
        this.command = command;
        output = Files.createTempFile("verbs4j-bench", ".txt");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        builder.environment().putAll(environment);
        startedAt = System.nanoTime();
        try {
            process = builder.start();
        } catch (IOException missing) {
            Files.delete(output);
            throw new BenchException(
                    "Cannot run " + command.getFirst() + ". scripts/bench installs and builds what is needed.",
                    missing);
        }
    }

    double age() {
        return (System.nanoTime() - startedAt) / 1e9;
    }

    boolean isAlive() {
        return process.isAlive() && age() < PATIENCE_MINUTES * 60;
    }

    /** The most memory that it has had resident, or 0 once it is gone. */
    double peakMegabytes() {
        try {
            for (String line : Files.readAllLines(Path.of("/proc/" + process.pid() + "/status"))) {
                if (line.startsWith("VmHWM:")) {
                    return Long.parseLong(line.replaceAll("\\D", "")) * 1024 / 1e6;
                }
            }
            return 0;
        } catch (IOException gone) {
            return 0;
        }
    }

    /** Waits for a successful end, and returns what it printed. */
    String finish() throws IOException, InterruptedException {
        if (!process.waitFor(PATIENCE_MINUTES, TimeUnit.MINUTES) || process.exitValue() != 0) {
            throw new BenchException(
                    String.join(" ", command) + " failed or hung. It printed:\n" + Files.readString(output));
        }
        return Files.readString(output);
    }

    /** Waits for a successful end, and returns the numbers on its lines that start with "result". */
    double[] figures() throws IOException, InterruptedException {
        return finish().lines()
                .filter(line -> line.startsWith("result "))
                .flatMap(line -> Stream.of(line.split(" ")).skip(1))
                .mapToDouble(Double::parseDouble)
                .toArray();
    }

    long pid() {
        return process.pid();
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly();
        Files.delete(output);
    }
}
