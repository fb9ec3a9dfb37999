package io.verbs4j.check.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.fabric.SimulatedCluster.Planted;
import io.verbs4j.check.json.FabricVerdict;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.tools.support.ExitStatus;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How often the verdict is right, on seeded random clusters. docs/verdicts.md has the figures that the soak prints. */
class BlameRateTest {
    /** Tune the rules on other seeds, such as with -DfirstSeed=0, so that the soak's stay a fair measure. */
    private static final long FIRST_SEED = Long.getLong("firstSeed", 7_000_000);

    /** What became of some clusters. */
    private static final class Tally {
        final Map<String, Integer> counts = new TreeMap<>();

        void add(String what, boolean happened) {
            counts.merge(what, happened ? 1 : 0, Integer::sum);
        }

        int of(String what) {
            return counts.getOrDefault(what, 0);
        }
    }

    @Test
    void aSampleOfSmallClusters() {
        Tally tally = run(0, 150, 6);

        assertThat(tally.of("drained a healthy host")).isZero();
        assertThat(tally.of("sick and passed")).isZero();
        assertThat(tally.of("healthy and passed")).isGreaterThanOrEqualTo(tally.of("healthy") * 9 / 10);
    }

    @Test
    void aSlowUplinkAmongHundredsOfHostsInAnUnknownOrderIsFound() {
        Tally tally = run(5_001_437, 1, 10);

        assertThat(tally.of("healthy")).isZero();
        assertThat(tally.of("sick and passed")).isZero();
        assertThat(tally.of("sick and not judged")).isZero();
    }

    /** It needs no device, but the rig's tier is where slow tests run. */
    @Test
    @Tag(Mlx5Rig.ONLY)
    @Tag("slow")
    void clustersOfUpTo1024Hosts() {
        int clusters = Integer.getInteger("clusters", 2000);
        Tally tally = run(FIRST_SEED, clusters, 10);

        assertThat(tally.of("drained a healthy host")).isLessThanOrEqualTo(clusters / 1000);
        assertThat(tally.of("sick and passed")).isZero();
        assertThat(tally.of("healthy and passed")).isGreaterThanOrEqualTo(tally.of("healthy") * 98 / 100);
    }

    private static Tally run(long firstSeed, int clusters, int largestPower) {
        Tally tally = new Tally();
        for (long seed = firstSeed; seed < firstSeed + clusters; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            SimulatedCluster cluster =
                    RandomClusters.draw((int) Math.round(Math.pow(2, random.nextDouble(3, largestPower))), random);
            Schedule schedule = new Schedule(
                    random.nextBoolean(), cluster.hosts <= 64 ? Integer.MAX_VALUE : random.nextInt(8, 33), seed);
            FabricVerdict verdict = cluster.run(schedule);
            count(cluster, verdict, tally)
                    .forEach(mistake -> System.out.println(describe(cluster, schedule) + ": " + mistake));
        }
        tally.counts.forEach((what, count) -> System.out.println(what + ": " + count));
        return tally;
    }

    private static String describe(SimulatedCluster cluster, Schedule schedule) {
        return "Seed " + schedule.seed() + ", " + cluster.hosts + "x" + cluster.rails + " in leaves of "
                + cluster.switches.leafSize + "/" + cluster.switches.uplinks + " " + cluster.switches.routing
                + (cluster.switches.leafMates(0).getLast() < cluster.switches.leafSize ? "" : " shuffled")
                + (cluster.policy.topology().isEmpty() ? "" : " topology")
                + (cluster.firstOldHost < cluster.hosts ? " mixed" : "")
                + (schedule.quick() ? " quick" : "") + ", " + cluster.roundsRun + " rounds, "
                + cluster.planted.stream().collect(Collectors.groupingBy(Planted::kind, Collectors.counting()));
    }

    /** Returns the mistakes. */
    private static List<String> count(SimulatedCluster cluster, FabricVerdict verdict, Tally tally) {
        Set<String> sick = cluster.planted.stream()
                .filter(fault -> fault.kind().isOfHost())
                .map(fault -> "node" + fault.host())
                .collect(Collectors.toSet());
        List<String> drained = SimulatedCluster.drainedBy(verdict);
        boolean healthy = cluster.planted.isEmpty();

        Map<String, Boolean> mistakes = Map.of(
                "drained a healthy host", !sick.containsAll(drained),
                "sick and passed", !healthy && verdict.passed(),
                "healthy and failed", healthy && verdict.exitStatus() == ExitStatus.FAILED,
                "healthy and not judged", healthy && verdict.exitStatus() == ExitStatus.NOT_CHECKED);
        mistakes.forEach(tally::add);
        tally.add("healthy", healthy);
        tally.add("healthy and passed", healthy && verdict.passed());
        tally.add("sick and not judged", !healthy && verdict.exitStatus() == ExitStatus.NOT_CHECKED);
        if (cluster.planted.size() == 1 && sick.size() == 1) {
            tally.add("one sick host", true);
            tally.add(
                    "one sick host, named",
                    verdict.suspects().stream().anyMatch(suspect -> sick.contains(suspect.host())));
            tally.add("one sick host, drained", drained.containsAll(sick));
        }
        return mistakes.keySet().stream().filter(mistakes::get).toList();
    }
}
