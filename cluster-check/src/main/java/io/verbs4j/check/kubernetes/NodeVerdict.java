package io.verbs4j.check.kubernetes;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One line of {@code fabric --states}. */
record NodeVerdict(String node, State state, String reason) {
    private static final Pattern LINE =
            Pattern.compile("([^\\t]+)\\t(passed|broken|suspect|did-not-start|not-judged)\\t([^\\t]*)\\t.*");

    /** Each has the status and the reason of the node's condition. */
    enum State {
        PASSED(ClusterNode.HEALTHY, "Passed"),
        BROKEN(ClusterNode.SICK, "Broken"),
        SUSPECT(ClusterNode.SICK, "Suspect"),
        DID_NOT_START("Unknown", "DidNotStart"),
        NOT_JUDGED("Unknown", "NotJudged");

        final String status;
        final String word;

        State(String status, String word) {
            this.status = status;
            this.word = word;
        }
    }

    /** Returns nothing for any other line of rank 0's log. */
    static Optional<NodeVerdict> parse(String line) {
        Matcher fields = LINE.matcher(line);
        return fields.matches()
                ? Optional.of(new NodeVerdict(
                        fields.group(1),
                        State.valueOf(fields.group(2).toUpperCase(Locale.ROOT).replace('-', '_')),
                        fields.group(3)))
                : Optional.empty();
    }
}
