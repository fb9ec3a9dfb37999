package io.verbs4j.perf.inspect;

import io.verbs4j.perf.support.Json;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The outcome of one check. The detail of a warning or a failure includes its cure. */
public record Finding(Status status, String check, String detail) {
    /** Only a failure changes the exit status. */
    public enum Status {
        PASS,
        WARN,
        FAIL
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

    public String line() {
        return String.format(Locale.ROOT, "%-4s  %-16s  %s", status, check, detail);
    }

    public Map<String, Object> json() {
        return Json.object("status", status.name().toLowerCase(Locale.ROOT), "check", check, "detail", detail);
    }
}
