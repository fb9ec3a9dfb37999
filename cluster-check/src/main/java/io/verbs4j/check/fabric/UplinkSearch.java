package io.verbs4j.check.fabric;

import io.verbs4j.check.model.Outcome;
import io.verbs4j.check.model.PairOutcome;
import io.verbs4j.check.model.RankPair;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * On a fabric that shares links, looks for a fault that slows only some tests, such as one slow uplink. It runs far pairs in rounds that are
 * thin enough for most to pass, among the hosts that are still in doubt. The ports that stay in doubt then run alone.
 */
final class UplinkSearch {
    /** The search ends once no port is in doubt. Only a large cluster of which nothing is known comes near this bound. */
    private static final int MAX_THIN_ROUNDS = 800;

    private static final int MAX_ROUNDS_ALONE = 128;

    /** For so many rounds, even a port that has been cleared runs alone if it was ever slow. */
    private static final int THOROUGH_ROUNDS = 16;

    /** Hosts under one leaf slow each other again and again in a crowd, so a crowd's evidence counts for no more than this. */
    private static final double MOST_FROM_CROWDS = 2;

    /** A port's doubt is the logarithm of the odds that a fault slows half of its tests. Six passes in a row take it below this. */
    private static final double CLEARED = -4;

    /** If tests with near hosts have cleared the ports themselves, two passes across the switches are enough. */
    private static final double UPLINK_CLEARED = -1.3;

    /** Further thin rounds would add nothing to this much doubt. */
    private static final double SUSPECTED = 7;

    private static final double PASS = Math.log(0.5);

    /** How likely a sound port is to pass if no other pair shares a link with it. */
    private static final double PASS_CHANCE_ALONE = 0.99;

    /** While fewer tests than this share pass, the rounds get thinner. */
    private static final double ENOUGH_PASSES = 0.8;

    /** A round takes one host of so many neighbours. Once that is a whole leaf, no two pairs share an uplink. */
    private static final int SHORTEST_RUN = 4;

    private static final int LONGEST_RUN = 32;

    /** What is known of one port. */
    private static final class Doubt {
        double odds;

        @Nullable
        RankPair lastSlow;
    }

    private final ClusterJudge judge;
    private final SharedFabric.Runner runner;
    private final double cleared;
    private final Random random = new Random(0);

    /** For each host, its ports by their devices. */
    private final List<Map<String, Doubt>> doubts;

    UplinkSearch(ClusterJudge judge, SharedFabric.Runner runner, boolean portsAreCleared) {
        cleared = portsAreCleared ? UPLINK_CLEARED : CLEARED;
        this.judge = judge;
        this.runner = runner;
        doubts = Stream.<Map<String, Doubt>>generate(TreeMap::new)
                .limit(judge.layout.hosts())
                .toList();
    }

    void runThinRounds(Supplier<BitSet> present) {
        int hosts = judge.layout.hosts();
        int length = Math.min(SHORTEST_RUN, hosts / 2);
        int slowRounds = 0;
        for (int round = 0; round < MAX_THIN_ROUNDS; round++) {
            List<RankPair> pairs = plan(present.get(), length);
            if (pairs.isEmpty()) {
                return;
            }
            slowRounds = run(pairs, "of far hosts") < ENOUGH_PASSES ? slowRounds + 1 : 0;
            if (slowRounds == 2) {
                slowRounds = 0;
                length = Math.min(2 * length, Math.min(LONGEST_RUN, (hosts + 1) / 2));
            }
        }
    }

    /** Returns how far the host's worst port is from being cleared. */
    private double doubtOf(int host) {
        return doubts.get(host).isEmpty()
                ? -cleared
                : doubts.get(host).values().stream()
                        .filter(port -> port.odds < SUSPECTED)
                        .mapToDouble(port -> port.odds - cleared)
                        .max()
                        .orElse(0);
    }

    /** A pass with a slower host would not prove a port's rate, so the hosts of each rate are paired among themselves. */
    private List<RankPair> plan(BitSet present, int length) {
        Map<Double, List<Integer>> chosenByRate = judge.layout.runsOf(length).stream()
                .flatMap(run -> shuffled(run).stream()
                        .filter(present::get)
                        // Always taking the most doubtful would let two that share a leaf slow each other in every
                        // round.
                        .max(Comparator.comparing(host -> doubtOf(host) > 0))
                        .stream())
                .collect(Collectors.groupingBy(this::rateOf, TreeMap::new, Collectors.toList()));
        List<RankPair> pairs = new ArrayList<>();
        List<Integer> left = new ArrayList<>();
        for (List<Integer> chosen : chosenByRate.values()) {
            if (chosen.size() % 2 == 1) {
                left.add(Collections.min(shuffled(chosen), Comparator.comparingDouble(this::doubtOf)));
                chosen.removeAll(left);
            }
            List<Integer> far = shuffled(chosen.subList(chosen.size() / 2, chosen.size()));
            IntStream.range(0, far.size()).forEach(index -> pairs.add(RankPair.of(chosen.get(index), far.get(index))));
        }
        if (left.size() > 1) {
            pairs.add(RankPair.of(left.getFirst(), left.getLast()));
        }
        pairs.removeIf(pair -> doubtOf(pair.low()) <= 0 && doubtOf(pair.high()) <= 0);
        if (pairs.isEmpty()) {
            left.stream()
                    .filter(host -> doubtOf(host) > 0)
                    .findFirst()
                    .ifPresent(host -> farPartnerOf(host, present).ifPresent(far -> pairs.add(RankPair.of(host, far))));
        }
        return pairs;
    }

    private Optional<Integer> farPartnerOf(int host, BitSet present) {
        return shuffled(present.stream().filter(other -> other != host).boxed().toList()).stream()
                .max(Comparator.<Integer>comparingDouble(other -> Math.min(rateOf(other), rateOf(host)))
                        .thenComparing(other -> !judge.layout.areNear(host, other)));
    }

    private List<Integer> shuffled(List<Integer> hosts) {
        List<Integer> copy = new ArrayList<>(hosts);
        Collections.shuffle(copy, random);
        return copy;
    }

    private double rateOf(int host) {
        TestGraph graph = judge.graph;
        return IntStream.range(graph.port(host, 0), graph.controlPort(host))
                .mapToDouble(graph::rateOf)
                .max()
                .orElse(0);
    }

    /** Returns the share of the round's tests that passed. */
    private double run(List<RankPair> pairs, String how) {
        List<PairOutcome> outcomes = runner.test(pairs, ClusterJudge.Purpose.RETEST, how);
        List<Outcome> all = outcomes.stream()
                .flatMap(pair -> pair.rails().stream())
                .map(PairOutcome.OnRail::judged)
                .toList();
        int passes = Collections.frequency(all, Outcome.PASSED);
        double passed = (passes + 1.0) / (passes + Collections.frequency(all, Outcome.SLOW) + 1.5);
        for (PairOutcome pair : outcomes) {
            for (PairOutcome.OnRail rail : pair.rails()) {
                for (Doubt port : List.of(
                        portOf(pair.ranks().low(), rail.devices().low()),
                        portOf(pair.ranks().high(), rail.devices().high()))) {
                    if (rail.judged() == Outcome.SLOW) {
                        port.odds += weightOfSlow(pairs.size() == 1 ? PASS_CHANCE_ALONE : passed);
                        port.lastSlow = pair.ranks();
                    } else {
                        // Any other outcome is followed up elsewhere, and must not use these rounds up.
                        port.odds += PASS;
                    }
                }
            }
        }
        return passed;
    }

    private static double weightOfSlow(double passChance) {
        return Math.log((1 - passChance / 2) / (1 - passChance));
    }

    private Stream<Doubt> ports() {
        return doubts.stream().flatMap(ports -> ports.values().stream());
    }

    private Doubt portOf(int host, String device) {
        return doubts.get(host).computeIfAbsent(device, _ -> new Doubt());
    }

    /** Repeats the slow pair of the port that is most in doubt, until some pair has twice been slow with its links to itself. */
    void runDoubtfulAlone(Supplier<BitSet> present) {
        TestGraph graph = judge.graph;
        // The small share that is added keeps the ports in their order.
        ports().forEach(port -> port.odds = Math.min(port.odds, MOST_FROM_CROWDS + port.odds / 100));
        for (int port = 0; port < graph.size(); port++) {
            for (int partner : graph.slowPartnersWithoutACrowd(port)) {
                Doubt doubt = portOf(graph.hostOf(port), graph.deviceOf(port));
                doubt.odds = Math.max(doubt.odds, weightOfSlow(PASS_CHANCE_ALONE));
                doubt.lastSlow = judge.hostsOf(port, partner);
            }
        }
        for (int round = 0; round < MAX_ROUNDS_ALONE && !hasFoundFault(); round++) {
            BitSet hosts = present.get();
            double enough = (round < THOROUGH_ROUNDS ? CLEARED : cleared) / 2;
            Optional<RankPair> next = ports().filter(port -> port.odds > enough)
                    .sorted(Comparator.<Doubt>comparingDouble(port -> port.odds).reversed())
                    .flatMap(port -> Stream.ofNullable(port.lastSlow))
                    .filter(pair -> hosts.get(pair.low()) && hosts.get(pair.high()))
                    .findFirst();
            if (next.isEmpty()) {
                return;
            }
            run(List.of(next.get()), "alone, since it is often slow");
        }
    }

    /** Returns whether the rounds have run out before they found a fault or cleared every port. */
    boolean isInconclusive(BitSet present) {
        return !hasFoundFault()
                && present.stream()
                        .mapToObj(doubts::get)
                        .anyMatch(ports ->
                                ports.isEmpty() || ports.values().stream().anyMatch(port -> port.odds > cleared / 2));
    }

    private boolean hasFoundFault() {
        return IntStream.range(0, judge.graph.size())
                .mapToObj(judge.graph::slowPartnersWithoutACrowd)
                .anyMatch(partners -> Set.copyOf(partners).size() < partners.size());
    }
}
