package io.verbs4j.perf.fabric;

import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.MessageReader;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.verify.Figures;
import io.verbs4j.perf.verify.Rail;
import io.verbs4j.perf.verify.RailResult;
import io.verbs4j.perf.verify.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Carries a pair's verdict to rank 0: one message for the pair, then one for each rail. Released versions depend on this
 * format, in which an empty text means that nothing failed. It has no field for warnings or counters.
 */
final class VerdictMessages {
    private static final int MAX_TEXT = 700;
    private static final double MAX_FIGURE = 1e12;

    private VerdictMessages() {}

    /** Both ranks of a pair send their verdicts. Rank 0 keeps the higher rank's, whose peer is the lower rank. */
    static void send(Verdict verdict, ControlChannel leader) {
        leader.sendStrings(List.of(
                encode(firstFailure(verdict.findings()).map(Finding::detail)),
                Integer.toString(verdict.rails().size())));
        for (RailResult result : verdict.rails()) {
            Rail.Shared rail = result.rail();
            Figures figures = result.figures();
            leader.sendStrings(List.of(
                    rail.name(),
                    rail.theirs().device(),
                    rail.ours().device(),
                    encode(firstFailure(result.findings()).map(failure -> failure.check() + ": " + failure.detail())),
                    encode(figures.writeGbps()),
                    encode(figures.readGbps()),
                    encode(figures.writeUsec()),
                    encode(figures.readUsec())));
        }
    }

    /** Waits for as long as the follower lives, since the length of its test is unknown. */
    static PairOutcome receive(Rounds.Pair pair, ControlChannel follower) {
        MessageReader head = new MessageReader(follower.receiveStrings(ControlChannel.WHILE_PEER_LIVES));
        String problem = readProblem(head);
        List<PairOutcome.OnRail> rails = new ArrayList<>();
        for (int left = (int) head.number(Rail.MAX_RAILS); left > 0; left--) {
            MessageReader fields = new MessageReader(follower.receiveStrings(follower.stepTimeout()));
            rails.add(new PairOutcome.OnRail(
                    fields.text(),
                    new PairOutcome.Devices(fields.text(), fields.text()),
                    readProblem(fields),
                    fields.number(MAX_FIGURE),
                    fields.number(MAX_FIGURE),
                    fields.number(MAX_FIGURE),
                    fields.number(MAX_FIGURE)));
        }
        return PairOutcome.of(pair, problem, rails);
    }

    private static Optional<Finding> firstFailure(List<Finding> findings) {
        return findings.stream()
                .filter(each -> each.status() == Finding.Status.FAIL)
                .findFirst();
    }

    private static String encode(Optional<String> problem) {
        return MessageReader.cut(problem.orElse(""), MAX_TEXT);
    }

    private static String encode(@Nullable Double figure) {
        return Double.toString(figure == null ? 0 : figure);
    }

    private static @Nullable String readProblem(MessageReader fields) {
        String text = fields.text();
        return text.isEmpty() ? null : text;
    }
}
