package io.verbs4j.check.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.baseline.Design;
import io.verbs4j.check.fabric.SimulatedCluster.Kind;
import io.verbs4j.check.fabric.SimulatedCluster.Planted;
import io.verbs4j.check.json.FabricVerdict;
import io.verbs4j.check.model.RankPair;
import io.verbs4j.check.topology.Topology;
import io.verbs4j.tools.support.ExitStatus;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The pairing and the locating of faults, for clusters with eight rails and made-up faults. */
class SimulationTest {
    private static SimulatedCluster cluster(int hosts, int rails, Planted... faults) {
        SimulatedCluster cluster = new SimulatedCluster(hosts, rails, 16, new SplittableRandom(1));
        cluster.planted.addAll(List.of(faults));
        return cluster;
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4, 7, 999, 1000})
    void roundsAreDisjointAndHoldEachPairOnce(int hosts) {
        Rounds rounds = Rounds.of(hosts, Integer.MAX_VALUE, 1);
        BitSet met = new BitSet();
        for (int index = 0; index < rounds.count(); index++) {
            BitSet busy = new BitSet();
            for (RankPair pair : rounds.round(index)) {
                busy.set(pair.low());
                busy.set(pair.high());
                met.set(pair.low() * hosts + pair.high());
            }
            assertThat(busy.cardinality()).isEqualTo(2 * rounds.round(index).size());
        }
        assertThat(rounds.count()).isLessThanOrEqualTo(hosts);
        assertThat((long) met.cardinality()).isEqualTo(hosts * (hosts - 1L) / 2).isEqualTo(rounds.pairs());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 10})
    void findsAHostANicAndARailAmongAThousandHosts(int rounds) {
        FabricVerdict verdict = cluster(
                        1000,
                        8,
                        new Planted(Kind.HOST_SLOW, 17, -1),
                        new Planted(Kind.PORT_SLOW, 640, 3),
                        new Planted(Kind.RAIL_SLOW, 0, 6))
                .run(rounds);

        assertThat(verdict.suspects())
                .extracting(each -> each.rank() + " " + each.rails().size() + " "
                        + each.rails().getFirst())
                .containsExactly("-1 1 rail #7", "17 7 rail #1 (mlx5_0)", "640 1 rail #4 (mlx5_3)");
        assertThat(verdict.isolatedCount()).isZero();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "LEAF_SLOW            | a group of 16 hosts (node16, | tests with other hosts were slow",
                "LEAF_CUT_OFF         | a group of 16 hosts (node16, | They reach each other, but nobody else"
            })
    void blamesTheSwitchesAndNoHost(Kind kind, String subject, String symptom) {
        FabricVerdict verdict = cluster(64, 8, new Planted(kind, 20, -1)).run(Integer.MAX_VALUE);

        assertThat(SimulatedCluster.linesOf(verdict))
                .filteredOn(line -> line.startsWith("Suspect"))
                .singleElement()
                .asString()
                .contains(subject, symptom, "No host is at fault");
        assertThat(verdict.passed()).isFalse();
    }

    @Test
    void aFailureThatDoesNotRecurIsAWarning() {
        SimulatedCluster cluster = cluster(64, 8);
        cluster.noise = 0.001;
        FabricVerdict verdict = cluster.run(Integer.MAX_VALUE);

        assertThat(verdict.passed()).isTrue();
        assertThat(SimulatedCluster.linesOf(verdict))
                .anyMatch(line -> line.startsWith("Warning: ") && line.contains("passed when it was repeated"));
    }

    /** Allocation bounds the memory that is kept, and counts work without a clock. */
    @Test
    void costGrowsNoFasterThanThePairs() {
        double[] bytesPerPair = new double[2];
        int[] sizes = {64, 256};
        for (int index = 0; index < sizes.length; index++) {
            long before = allocated();
            SimulatedCluster cluster = cluster(sizes[index], 2);
            cluster.switches.uplinks = 8;
            cluster.run(Integer.MAX_VALUE);
            bytesPerPair[index] = (allocated() - before) / (sizes[index] * (sizes[index] - 1) / 2.0);
        }

        assertThat(bytesPerPair[1]).isLessThan(1.5 * bytesPerPair[0]);
    }

    private static long allocated() {
        return ((com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean()).getCurrentThreadAllocatedBytes();
    }

    @ParameterizedTest
    @CsvSource({"STATIC, 16, true", "STATIC, 8, false", "ADAPTIVE, 8, true"})
    void pairsThatPassAloneAndShareUnderLoadAreAFigure(SimulatedSwitches.Routing routing, int uplinks, boolean quick) {
        SimulatedCluster cluster = cluster(128, 4);
        cluster.switches.routing = routing;
        cluster.switches.uplinks = uplinks;
        FabricVerdict verdict = cluster.run(new Schedule(quick, 12, 1));

        assertThat(verdict.passed()).as("%s", SimulatedCluster.linesOf(verdict)).isTrue();
        assertThat(SimulatedCluster.linesOf(verdict).getFirst())
                .containsPattern("share links under load.* bisection is [3-6][0-9]%");
    }

    @ParameterizedTest
    @EnumSource(names = {"UPLINK_SLOW", "LEAF_PARTLY_SLOW", "PORT_INTERMITTENT"})
    void whatSlowsOnlySomeTestsFailsAmidSharing(Kind kind) {
        for (int host = 5; host < 128; host += 30) {
            SimulatedCluster cluster = cluster(128, 2, new Planted(kind, host, 1));
            cluster.switches.routing = SimulatedSwitches.Routing.STATIC;
            FabricVerdict verdict = cluster.run(new Schedule(true, 0, 1));

            assertThat(verdict.exitStatus()).isEqualTo(ExitStatus.FAILED);
            assertThat(SimulatedCluster.drainedBy(verdict)).isSubsetOf("node" + host);
        }
    }

    @Test
    void aSickPortIsFoundAndDrainedAmidSharing() {
        SimulatedCluster cluster = cluster(128, 4, new Planted(Kind.PORT_SLOW, 70, 2));
        cluster.switches.routing = SimulatedSwitches.Routing.STATIC;
        FabricVerdict verdict = cluster.run(new Schedule(true, 0, 1));

        assertThat(verdict.suspects()).extracting(FabricVerdict.Suspect::host).containsExactly("node70");
        assertThat(SimulatedCluster.drainedBy(verdict)).containsExactly("node70");
    }

    @Test
    void anEarlierRunHoldsTheBisectionToAMark(@TempDir Path directory) {
        Design earlier =
                Design.of(Map.of("good.json", cluster(64, 2).runQuickly(directory.resolve("good.json"), true)));
        SimulatedCluster same = cluster(64, 2);
        SimulatedCluster halved = cluster(64, 2);
        halved.switches.uplinks = 8;
        same.policy = halved.policy = new Policy(earlier, Topology.NONE, null);
        FabricVerdict verdict = halved.run(8);

        assertThat(same.run(8).passed()).isTrue();
        assertThat(verdict.exitStatus()).isEqualTo(ExitStatus.FAILED);
        assertThat(SimulatedCluster.linesOf(verdict).getFirst())
                .containsPattern("Suspect: .*bisection is .*, but it was 9[0-9]%");
    }

    @ParameterizedTest
    @CsvSource({
        "LEAF_SLOW, 'the switch leaf1, with 16 hosts'",
        "LEAF_DEAD, their switch leaf1",
        "PORT_SLOW, mlx5_0 is on the switch leaf1"
    })
    void aTopologyNamesTheSwitch(Kind kind, String words) {
        SimulatedCluster cluster = cluster(64, 2, new Planted(kind, 20, 0));
        cluster.policy = new Policy(Design.NONE, cluster.topology(), null);

        assertThat(SimulatedCluster.linesOf(cluster.run(8)))
                .filteredOn(line -> line.startsWith("Suspect"))
                .singleElement()
                .asString()
                .contains(words);
    }

    @Test
    void theTopologyOfAnotherClusterPassesNothingAndDrainsNobody(@TempDir Path directory) throws IOException {
        Topology other =
                Topology.read(Files.writeString(directory.resolve("topology.conf"), "SwitchName=s Nodes=gpu[0-15]\n"));
        SimulatedCluster healthy = cluster(16, 2);
        SimulatedCluster sick = cluster(16, 2, new Planted(Kind.PORT_SLOW, 5, 0));
        healthy.policy = sick.policy = new Policy(Design.NONE, other, null);

        assertThat(healthy.run(8).exitStatus()).isEqualTo(ExitStatus.NOT_CHECKED);
        FabricVerdict verdict = sick.run(8);
        assertThat(SimulatedCluster.drainedBy(verdict)).isEmpty();
        assertThat(SimulatedCluster.linesOf(verdict))
                .filteredOn(line -> line.contains("--topology"))
                .singleElement()
                .asString()
                .contains("has none of these hosts");
        assertThat(verdict.verdict()).contains("No pair was tested");
    }

    @ParameterizedTest
    @EnumSource(names = {"UPLINK_SLOW", "PORT_NEAR_MARK", "PORT_INTERMITTENT"})
    void whatIsNoSureEvidenceAgainstAHostFailsAndDrainsNobody(Kind kind) {
        FabricVerdict verdict = cluster(64, 2, new Planted(kind, 20, 0)).run(16);

        assertThat(verdict.exitStatus()).isEqualTo(ExitStatus.FAILED);
        assertThat(SimulatedCluster.drainedBy(verdict)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({", 0", "4, 4"})
    void aboveTheCapNobodyIsDrained(Integer cap, int drained) {
        SimulatedCluster cluster = cluster(
                32,
                4,
                IntStream.range(0, 4)
                        .mapToObj(rail -> new Planted(Kind.BAD_CABLE, 5 * rail, rail))
                        .toArray(Planted[]::new));
        cluster.policy = new Policy(Design.NONE, Topology.NONE, cap);
        FabricVerdict verdict = cluster.run(4);

        assertThat(verdict.suspects()).hasSize(4);
        assertThat(SimulatedCluster.drainedBy(verdict)).hasSize(drained);
        assertThat(SimulatedCluster.linesOf(verdict).toString().contains("4 hosts would be, and the cap is 3"))
                .isEqualTo(drained == 0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHostThatAJobUsesThroughoutIsNotJudged(boolean usesPorts) {
        SimulatedCluster cluster = cluster(8, 2);
        cluster.disturbances.add(new SimulatedCluster.Disturbance(usesPorts, 3, 0, 1000));
        FabricVerdict verdict = cluster.run(7);

        assertThat(verdict.exitStatus()).isEqualTo(ExitStatus.NOT_CHECKED);
        assertThat(verdict.suspects()).isEmpty();
        assertThat(verdict.notJudged())
                .flatExtracting(FabricVerdict.Remark::ranks)
                .containsOnly(3);
    }
}
