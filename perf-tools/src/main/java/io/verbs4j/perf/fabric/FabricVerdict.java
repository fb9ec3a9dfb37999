package io.verbs4j.perf.fabric;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.verbs4j.perf.support.ExitStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * The conclusion of a whole run. Its components are the last keys of the JSON file.
 *
 * @param complete false if a signal stopped the run
 * @param verdict the last line of the output, which starts with PASS or FAIL
 * @param isolatedCount how many failures no suspect explains; the list that follows has a few thousand at most
 * @param notJudged the ports of which no test gave a result, because the process lacked cores
 * @param retests the pairs that were tested after the planned rounds
 */
public record FabricVerdict(
        boolean complete,
        boolean passed,
        String verdict,
        List<Absent> absent,
        List<Suspect> suspects,
        long isolatedCount,
        List<Remark> isolated,
        List<Remark> notJudged,
        List<Remark> warnings,
        List<Remark> notes,
        List<PairOutcome> retests) {
    /** How many entries of each list are printed. */
    private static final int MOST_LISTED = 20;

    /** A rank that never joined, or was lost. */
    public record Absent(int rank, String text) {}

    /** A sentence about some ranks, or about the whole cluster. */
    public record Remark(List<Integer> ranks, String text) {}

    /**
     * Something that is sick.
     *
     * @param rank the host's rank, or {@link #NO_HOST}
     * @param example the message of one of the failures
     * @param scope port, host, group, crossing, rail or cluster
     * @param devices the host's devices that are at fault
     * @param groups the ranks of a group, or of each group of a crossing
     * @param host the host's name; empty if no host is at fault
     * @param faults all that is wrong with it; the first is also the suspect's own device, port and cause
     */
    public record Suspect(
            int rank,
            List<String> rails,
            String text,
            String example,
            String scope,
            List<String> devices,
            List<List<Integer>> groups,
            String host,
            List<Cause> faults) {
        public static final int NO_HOST = -1;

        @JsonUnwrapped
        @JsonProperty
        Cause first() {
            return faults.getFirst();
        }

        /** Returns false if it only says that most ranks could not start, which a wrong option would explain. */
        public boolean showsFault() {
            return rank != NO_HOST || faults.stream().noneMatch(fault -> fault.cause.equals(DirectFaults.START));
        }

        public String line() {
            return text.contains(example) ? text : text + " One failure was in " + example;
        }
    }

    /**
     * One fault of a suspect.
     *
     * @param device empty if the fault is not that of one device
     * @param port the port's number, or 0 if there is none
     * @param cause the name of the check that failed, or how the tests failed
     */
    public record Cause(String device, int port, String cause) {}

    /** A missing host is a fault, but not if so many are missing that the launch or rank 0 is the likelier cause. */
    boolean blamesAbsent(int hosts) {
        return complete && !absent.isEmpty() && 2 * absent.size() < hosts;
    }

    ExitStatus status(int hosts) {
        return passed
                ? ExitStatus.PASSED
                : suspects.stream().anyMatch(Suspect::showsFault) || isolatedCount > 0 || blamesAbsent(hosts)
                        ? ExitStatus.FAILED
                        : ExitStatus.NOT_CHECKED;
    }

    /** Returns what rank 0 prints. */
    List<String> lines() {
        List<String> lines = new ArrayList<>();
        list("Note: ", notes, Remark::text, notes.size(), lines);
        list("Warning: ", warnings, Remark::text, warnings.size(), lines);
        list("Absent: ", absent, Absent::text, absent.size(), lines);
        list("Suspect: ", suspects, Suspect::line, suspects.size(), lines);
        list("Isolated failure: ", isolated, Remark::text, isolatedCount, lines);
        list("Not judged: ", notJudged, Remark::text, notJudged.size(), lines);
        lines.add(verdict);
        return lines;
    }

    private static <T> void list(
            String label, List<T> items, Function<T, String> text, long count, List<String> lines) {
        items.stream().limit(MOST_LISTED).forEach(item -> lines.add(label + text.apply(item)));
        if (count > MOST_LISTED) {
            lines.add(label + (count - MOST_LISTED) + " more, which --json has.");
        }
    }
}
