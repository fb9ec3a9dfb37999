package io.verbs4j.perf.result;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;

/**
 * The outcome of one check. The components are also its keys in JSON.
 *
 * @param check the name of the check, such as "locked memory"
 * @param detail what was found; that of a warning or a failure includes the cure
 */
public record Finding(Status status, String check, String detail) {
    /** Only a failure changes the exit status. */
    public enum Status {
        PASS,
        WARN,
        FAIL;

        /** JSON has the status in lower case. */
        @JsonValue
        String inJson() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public static Finding pass(String check, String detail) {
        return new Finding(Status.PASS, check, detail);
    }

    public static Finding warn(String check, String detail) {
        return new Finding(Status.WARN, check, detail);
    }

    public static Finding fail(String check, String detail) {
        return new Finding(Status.FAIL, check, detail);
    }

    public static boolean anyFailed(List<Finding> findings) {
        return findings.stream().anyMatch(finding -> finding.status == Status.FAIL);
    }

    /** Returns the finding as one line of a table. */
    public String line() {
        return String.format(Locale.ROOT, "%-4s  %-16s  %s", status, check, detail);
    }
}
