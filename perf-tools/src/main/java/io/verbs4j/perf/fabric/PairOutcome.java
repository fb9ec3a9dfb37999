package io.verbs4j.perf.fabric;

import io.verbs4j.perf.inspect.Finding;
import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.MessageReader;
import io.verbs4j.perf.support.Decimals;
import io.verbs4j.perf.support.Json;
import io.verbs4j.perf.verify.Check;
import io.verbs4j.perf.verify.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What became of one planned pair.
 *
 * @param ran false if one of its ranks was missing or lost
 * @param problem what failed beside its rails; empty if nothing did
 */
public record PairOutcome(Rounds.Pair pair, boolean ran, String problem, List<OnRail> rails) {
    private static final int MAX_TEXT = 700;
    private static final int MAX_RAILS = 64;

    /** Its figures follow {@link Check#MEASURED}, with 0 for one that was not reached. */
    public record OnRail(String rail, String lowDevice, String highDevice, List<Double> figures, String problem) {}

    public boolean passed() {
        return ran && problem.isEmpty() && !rails.isEmpty() && rails.stream().allMatch(rail -> rail.problem.isEmpty());
    }

    static PairOutcome notRun(Rounds.Pair pair) {
        return new PairOutcome(pair, false, "", List.of());
    }

    /** From the higher rank's verdict. */
    static PairOutcome of(Rounds.Pair pair, Verdict verdict) {
        String problem = verdict.findings().stream()
                .filter(each -> each.status() == Finding.Status.FAIL)
                .map(Finding::detail)
                .findFirst()
                .orElse("");
        return new PairOutcome(
                pair,
                true,
                problem,
                verdict.rails().stream()
                        .map(result -> new OnRail(
                                result.rail().name(),
                                result.rail().theirs().device(),
                                result.rail().ours().device(),
                                Check.MEASURED.stream()
                                        .map(check -> result.figures().getOrDefault(check, 0.0))
                                        .toList(),
                                result.problem()))
                        .toList());
    }

    void send(ControlChannel channel) {
        channel.sendWords(List.of(MessageReader.cut(problem, MAX_TEXT), Integer.toString(rails.size())));
        for (OnRail rail : rails) {
            List<String> words = new ArrayList<>(
                    List.of(rail.rail, rail.lowDevice, rail.highDevice, MessageReader.cut(rail.problem, MAX_TEXT)));
            rail.figures.forEach(figure -> words.add(figure.toString()));
            channel.sendWords(words);
        }
    }

    static PairOutcome receive(Rounds.Pair pair, ControlChannel channel) {
        MessageReader head = new MessageReader(channel.receiveWords(ControlChannel.WHILE_PEER_LIVES));
        String problem = head.text();
        List<OnRail> rails = new ArrayList<>();
        for (int left = (int) head.number(MAX_RAILS); left > 0; left--) {
            MessageReader words = new MessageReader(channel.receiveWords(channel.stepTimeout()));
            List<String> texts = List.of(words.text(), words.text(), words.text(), words.text());
            rails.add(new OnRail(
                    texts.get(0),
                    texts.get(1),
                    texts.get(2),
                    Check.MEASURED.stream().map(check -> words.number(1e12)).toList(),
                    texts.get(3)));
        }
        return new PairOutcome(pair, true, problem, rails);
    }

    Map<String, Object> json() {
        return Json.object(
                "ranks",
                List.of(pair.low(), pair.high()),
                "status",
                !ran ? "not run" : passed() ? "passed" : "failed",
                "problem",
                problem,
                "rails",
                rails.stream()
                        .map(rail -> {
                            Map<String, Object> json = Json.object(
                                    "rail",
                                    rail.rail,
                                    "devices",
                                    List.of(rail.lowDevice, rail.highDevice),
                                    "problem",
                                    rail.problem);
                            for (int index = 0; index < rail.figures.size(); index++) {
                                json.put(Check.MEASURED.get(index).key(), Decimals.rounded(rail.figures.get(index), 4));
                            }
                            return json;
                        })
                        .toList());
    }
}
