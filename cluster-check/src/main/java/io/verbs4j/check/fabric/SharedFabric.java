package io.verbs4j.check.fabric;

import io.verbs4j.check.model.Outcome;
import io.verbs4j.check.model.PairOutcome;
import io.verbs4j.check.model.RankPair;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The further rounds for a fabric whose pairs share links under load, where a slow test in a crowd says little. They show the ports to be sound,
 * and then the links between the switches.
 */
record SharedFabric(ClusterJudge judge, Runner runner) {
    private static final int NEAR_ROUNDS = 3;
    private static final int MAX_CROSSING_ROUNDS = 32;

    /** A fault that slows half of the tests gets through so many rounds once in some hundred runs. */
    private static final int QUIET_ROUNDS = 8;

    /** Near hosts are taken to share a switch if fewer of their tests than this share were slow. */
    private static final double RARELY = 0.15;

    /** Runs one round. */
    interface Runner {
        List<PairOutcome> test(List<RankPair> pairs, ClusterJudge.Purpose purpose, String how);
    }

    /** Returns false if the rounds did not suffice to tell a fault from the sharing. */
    boolean examine(Supplier<BitSet> present) {
        Random random = new Random(0);
        runNear(random);
        boolean nearHostsShareASwitch = slowNearPairs().isPresent();
        if (nearHostsShareASwitch) {
            runNear(random);
        }
        List<RankPair> slowNear = slowNearPairs().orElseGet(ArrayList::new);
        for (int round = 0; round < QUIET_ROUNDS; round++) {
            // A block may reach over two switches, so it gets one pair at a time.
            Collections.shuffle(slowNear, random);
            Set<Integer> blocks = new HashSet<>();
            runner.test(
                    slowNear.stream()
                            .filter(pair -> blocks.add(judge.layout.blockOf(pair.low())))
                            .toList(),
                    ClusterJudge.Purpose.QUIET,
                    "of near hosts again");
        }
        UplinkSearch search = new UplinkSearch(judge, runner, nearHostsShareASwitch);
        search.runThinRounds(present);
        joinByPasses(present);
        search.runDoubtfulAlone(present);
        return !search.isInconclusive(present.get());
    }

    private void runNear(Random random) {
        Rounds.near(judge.layout, NEAR_ROUNDS, random)
                .forEach(pairs -> runner.test(pairs, ClusterJudge.Purpose.RETEST, "of near hosts"));
    }

    /** Sharing does not explain these. It returns nothing if the order of the ranks says nothing about their switches. */
    private Optional<List<RankPair>> slowNearPairs() {
        TestGraph graph = judge.graph;
        List<RankPair> slow = new ArrayList<>();
        long[] tests = {0};
        IntStream.range(0, graph.size())
                .filter(port -> graph.rateOf(port) > 0)
                .forEach(port -> graph.forEachResult(port, (partner, _, slowInACrowd, _) -> {
                    if (port < partner && judge.layout.areNear(graph.hostOf(port), graph.hostOf(partner))) {
                        tests[0]++;
                        if (slowInACrowd) {
                            slow.add(judge.hostsOf(port, partner));
                        }
                    }
                }));
        return slow.size() < RARELY * (double) tests[0] ? Optional.of(slow) : Optional.empty();
    }

    private void joinByPasses(Supplier<BitSet> present) {
        CrossingPlanner planner = new CrossingPlanner(judge.graph);
        int most = judge.layout.hosts();
        for (int round = 0; round < MAX_CROSSING_ROUNDS; round++) {
            List<RankPair> pairs = planner.plan(new Passes(judge.graph), present.get(), most);
            if (pairs.isEmpty()) {
                return;
            }
            List<PairOutcome.OnRail> rails = runner.test(pairs, ClusterJudge.Purpose.RETEST, "across switches").stream()
                    .flatMap(pair -> pair.rails().stream())
                    .toList();
            // If most are still slow, they still share links.
            if (3
                            * rails.stream()
                                    .filter(rail -> rail.judged() == Outcome.PASSED)
                                    .count()
                    < rails.size()) {
                most = Math.max(1, pairs.size() / 2);
            }
        }
    }
}
