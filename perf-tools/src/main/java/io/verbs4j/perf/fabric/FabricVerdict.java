package io.verbs4j.perf.fabric;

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
record FabricVerdict(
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
    record Absent(int rank, String text) {}

    /** A sentence about some ranks, or about the whole cluster. */
    record Remark(List<Integer> ranks, String text) {}

    /**
     * Something that is sick.
     *
     * @param rank the host's rank, or {@link #NO_HOST}
     * @param example the message of one of the failures
     * @param scope port, host, group, crossing, rail or cluster
     * @param devices the host's devices that are at fault
     * @param groups the ranks of a group, or of each group of a crossing
     */
    record Suspect(
            int rank,
            List<String> rails,
            String text,
            String example,
            String scope,
            List<String> devices,
            List<List<Integer>> groups) {
        static final int NO_HOST = -1;

        String line() {
            return text.contains(example) ? text : text + " One failure was in " + example;
        }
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
