package io.verbs4j.testing;

import java.util.Arrays;
import java.util.List;

/** How a program ended, and what it printed. */
public record Output(int status, String out, String err) {
    /** The lines of standard output that hold numbers and nothing else. */
    public List<double[]> rows() {
        return out.lines()
                // perftest's standard deviation overflows for slow messages.
                .map(line -> line.strip().replaceAll("-?nan", "0"))
                .filter(line -> line.matches("[0-9.]+(\\s+[0-9.]+)+"))
                .map(line -> Arrays.stream(line.split("\\s+"))
                        .mapToDouble(Double::parseDouble)
                        .toArray())
                .toList();
    }

    public Output requireSuccess() {
        if (status != 0) {
            throw new AssertionError("Exit status " + status + "\n" + out + err);
        }
        return this;
    }
}
