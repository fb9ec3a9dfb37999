package io.verbs4j.perf.fabric;

import io.verbs4j.perf.net.MessageReader;
import java.util.ArrayList;
import java.util.List;

/**
 * The conclusion of a whole run.
 *
 * @param text the last line of the output, which starts with PASS or FAIL
 * @param isolatedCount how many failures no suspect explains
 * @param firstIsolated the descriptions of as many of those as are printed
 */
record FabricVerdict(
        boolean passed,
        String text,
        List<Absent> absent,
        List<Suspect> suspects,
        int isolatedCount,
        List<String> firstIsolated) {
    /** How many entries of each list are printed, so that the output fits a screen. */
    static final int MOST_LISTED = 5;

    private static final int MAX_LINE = 200;

    /** A rank that never joined, or was lost. Its components are keys of the JSON file. */
    record Absent(int rank, String text) {}

    /**
     * The likely cause of several failures. Its components are keys of the JSON file.
     *
     * @param rank the host's rank, or {@link FaultLocator#EVERY_HOST}
     * @param example the message of one of the failures
     */
    record Suspect(int rank, List<String> rails, String text, String example) {}

    /** Returns what rank 0 prints. */
    List<String> lines() {
        List<String> lines = new ArrayList<>();
        list("Absent: ", absent.stream().map(Absent::text).toList(), absent.size(), lines);
        list(
                "Suspect: ",
                suspects.stream()
                        .map(each -> each.text + ", such as " + each.example)
                        .toList(),
                suspects.size(),
                lines);
        list("Alone: ", firstIsolated, isolatedCount, lines);
        lines.add(text);
        return lines;
    }

    private static void list(String label, List<String> items, int count, List<String> lines) {
        items.stream().limit(MOST_LISTED).forEach(item -> lines.add(MessageReader.cut(label + item, MAX_LINE)));
        if (count > MOST_LISTED) {
            lines.add(label + (count - MOST_LISTED) + " more, which --json has.");
        }
    }
}
