package io.verbs4j.check.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.baseline.Design;
import io.verbs4j.check.baseline.MadeUpHosts;
import io.verbs4j.check.baseline.MadeUpHosts.Card;
import io.verbs4j.check.baseline.RailCount;
import io.verbs4j.check.json.FabricVerdict;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.RankPair;
import io.verbs4j.check.model.Subject;
import io.verbs4j.check.topology.Topology;
import io.verbs4j.check.verify.Both;
import io.verbs4j.check.verify.Check;
import io.verbs4j.check.verify.Criteria;
import io.verbs4j.check.verify.LastLook;
import io.verbs4j.check.verify.MemoryPath;
import io.verbs4j.check.verify.Offer;
import io.verbs4j.check.verify.PairMeasurement;
import io.verbs4j.check.verify.RailMeasurement;
import io.verbs4j.check.verify.RailMeasurement.Bandwidth;
import io.verbs4j.check.verify.RailMeasurement.End;
import io.verbs4j.check.verify.RailMeasurement.Sample;
import io.verbs4j.check.verify.RailPairing;
import io.verbs4j.check.verify.Side;
import io.verbs4j.check.verify.Traffic;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PcieLink;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.ExitStatus;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the verdict must be in situations that operators have reported, as far as a test needs no traffic. */
class FieldCasesTest {
    @SuppressWarnings("UnnecessaryLambda") // It reads as one of the kinds of host.
    private static final Consumer<List<Card>> HEALTHY = _ -> {};

    private Design design = Design.NONE;
    private String busyHost = "";
    private Criteria criteria = Criteria.DEFAULT;
    private final Map<Integer, Offer> odd = new HashMap<>();
    private final Map<Integer, LastLook> lastLooks = new HashMap<>();
    private final Map<Integer, Finding> absent = new TreeMap<>();

    /** It gives a rail's share of its link, or 0 if nothing gets through. */
    private ToDoubleFunction<Both<Subject>> shareOf = _ -> 0.96;

    private Function<Subject, Map<String, Long>> countersOf = _ -> Map.of();

    @SafeVarargs
    private static List<Inventory> hosts(int ports, Consumer<List<Card>>... changes) {
        List<Inventory> hosts = new ArrayList<>();
        for (Consumer<List<Card>> change : changes) {
            List<Card> cards = MadeUpHosts.cards(ports);
            change.accept(cards);
            hosts.add(MadeUpHosts.host("n" + hosts.size(), "", cards));
        }
        return hosts;
    }

    private FabricVerdict run(List<Inventory> hosts) {
        return run(hosts, rank -> new Enrolment("", odd.getOrDefault(rank, offer(hosts.get(rank), criteria)), null));
    }

    private static Offer offer(Inventory host, Criteria criteria) {
        return new Offer(
                host, Offer.of(host).findings(), criteria, Traffic.DEFAULT, -1, 1, 1, Map.of(), Map.of(), Design.NONE);
    }

    private FabricVerdict run(List<Inventory> hosts, IntFunction<Enrolment> enrol) {
        List<String> names = hosts.stream().map(Inventory::host).toList();
        List<Enrolment> ranks = IntStream.range(0, hosts.size()).mapToObj(enrol).toList();
        FabricRun.Cluster cluster = new FabricRun.Cluster() {
            @Override
            public Map<RankPair, PairMeasurement> test(List<RankPair> pairs) {
                return pairs.stream()
                        .collect(Collectors.toMap(
                                pair -> pair,
                                pair -> measure(
                                        ranks.get(pair.high()).offer(),
                                        ranks.get(pair.low()).offer())));
            }

            @Override
            public BitSet present() {
                BitSet all = new BitSet();
                IntStream.range(0, hosts.size())
                        .filter(rank -> !absent.containsKey(rank))
                        .forEach(all::set);
                return all;
            }

            @Override
            public Map<Integer, Finding> absent() {
                return absent;
            }

            @Override
            public Map<Integer, LastLook> lastLooks() {
                return lastLooks;
            }

            @Override
            public boolean wasStopped() {
                return false;
            }
        };
        ClusterJudge judge =
                new ClusterJudge(HostNames.of(names, names), ranks, new Policy(design, Topology.NONE, null));
        return new FabricRun(cluster, judge, _ -> {}).run(Rounds.of(hosts.size(), Integer.MAX_VALUE, 1), (_, _) -> {});
    }

    private PairMeasurement measure(Offer client, Offer server) {
        Both<Inventory> hosts = new Both<>(client.inventory(), server.inventory());
        RailPairing pairing = new RailPairing(hosts.map(Inventory::ports));
        Set<Both<Integer>> reached = new HashSet<>();
        IntStream.range(0, hosts.client().ports().size())
                .forEach(one -> IntStream.range(0, hosts.server().ports().size())
                        .mapToObj(other -> new Both<>(one, other))
                        .filter(ports -> shareOf.applyAsDouble(endsOf(hosts, ports)) > 0)
                        .forEach(reached::add));
        return new PairMeasurement(
                client.criteria().and(server.criteria()),
                pairing.best(reached).stream()
                        .map(ports -> measure(hosts, ports))
                        .toList(),
                List.of(),
                null);
    }

    private static Both<Subject> endsOf(Both<Inventory> hosts, Both<Integer> ports) {
        return new Both<>(
                Subject.ofPort(
                        hosts.client().host(),
                        hosts.client().ports().get(ports.client()).device(),
                        1),
                Subject.ofPort(
                        hosts.server().host(),
                        hosts.server().ports().get(ports.server()).device(),
                        1));
    }

    private RailMeasurement measure(Both<Inventory> hosts, Both<Integer> ports) {
        Both<Subject> subjects = endsOf(hosts, ports);
        Both<End> ends = new Both<>(
                new End(ports.client(), -1, -1, MemoryPath.THROUGH_CPU, countersOf.apply(subjects.client()), 10),
                new End(ports.server(), -1, -1, MemoryPath.THROUGH_CPU, countersOf.apply(subjects.server()), 10));
        for (Side side : Side.values()) {
            if (hosts.at(side).host().equals(busyHost)) {
                return new RailMeasurement(
                        ends,
                        false,
                        4096,
                        List.of(),
                        null,
                        null,
                        null,
                        0,
                        0,
                        List.of(),
                        new RailMeasurement.Remark(side, "busy", "It carries other traffic."));
            }
        }
        double share = shareOf.applyAsDouble(subjects);
        if (share == 0) {
            return SimulatedCluster.unreachable(ends);
        }
        Sample sample = new Sample(
                share
                        * Math.min(
                                hosts.client().ports().get(ports.client()).rate(),
                                hosts.server().ports().get(ports.server()).rate()),
                0);
        Bandwidth bandwidth = new Bandwidth(new Both<>(sample, sample), null, 0, 4, null);
        return new RailMeasurement(
                ends, false, 4096, List.of(Check.values()), null, bandwidth, bandwidth, 2, 4, List.of(), null);
    }

    private static void assertVerdict(FabricVerdict verdict, ExitStatus status, String drained, String... words) {
        String text = String.join("\n", SimulatedCluster.linesOf(verdict));
        assertThat(verdict.exitStatus()).as(text).isEqualTo(status);
        assertThat(String.join(",", SimulatedCluster.drainedBy(verdict)))
                .as(text)
                .isEqualTo(drained);
        assertThat(text).contains(words);
    }

    private static Design declared(Inventory... good) {
        return new Design(
                Stream.of(good)
                        .map(host -> new Design.Kind(host, List.<String>of()))
                        .toList(),
                0,
                false);
    }

    private static Consumer<List<Card>> last(Consumer<Card> change) {
        return cards -> change.accept(cards.getLast());
    }

    @Test
    void aPortThatIsDownOnMostHostsSuspectsTheirSwitch() {
        Consumer<List<Card>> down = last(card -> card.state = PortInfo.DOWN);
        FabricVerdict verdict = run(hosts(4, down, HEALTHY, down, down));

        assertVerdict(verdict, ExitStatus.FAILED, "", "3 hosts (n0, n2 and n3): mlx5_3 port 1 is down", "their switch");
        assertThat(verdict.warnings()).isEmpty();
    }

    @Test
    void aSecondPortThatNeverHadALinkMayBeTheHostsDesign() {
        assertVerdict(
                run(hosts(2, HEALTHY, HEALTHY, HEALTHY, last(card -> card.state = PortInfo.DOWN))),
                ExitStatus.FAILED,
                "",
                "mlx5_1 port 1 is down",
                "--expect");
        assertVerdict(
                run(hosts(2, HEALTHY, HEALTHY, HEALTHY, last(card -> card.lanes = 2))),
                ExitStatus.FAILED,
                "n3",
                "2x NDR");
    }

    @Test
    void aPortWithoutALinkOnAnyHostIsNamedAsNotChecked() {
        Consumer<List<Card>> down = last(card -> card.state = PortInfo.DOWN);

        assertVerdict(run(hosts(2, down, down, down)), ExitStatus.PASSED, "", "No host has a link on mlx5_1 port 1");
    }

    @Test
    void aNarrowLinkOnMostHostsFails() {
        Consumer<List<Card>> narrow = cards -> cards.forEach(card -> card.lanes = 2);
        assertVerdict(run(hosts(1, narrow, narrow, narrow, HEALTHY)), ExitStatus.FAILED, "", "2x NDR", "--expect");
    }

    @Test
    void aNarrowLinkOnEveryHostFailsUntilItIsDeclared() {
        Consumer<List<Card>> narrow = cards -> {
            cards.forEach(card -> card.board = "MT_0000000838");
            cards.getLast().lanes = 2;
        };
        List<Inventory> hosts = hosts(4, narrow, narrow, narrow);

        assertVerdict(run(hosts), ExitStatus.FAILED, "", "every host: mlx5_3 port 1 runs at 200", "--expect");
        design = declared(hosts.getFirst());
        assertVerdict(run(hosts), ExitStatus.PASSED, "", "declares that");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void aHostWithFarFewerCardsFailsUntilItsKindIsDeclaredAndIsNeverDrainedOnAGuess(int cardsLeft) {
        List<Inventory> hosts =
                hosts(8, HEALTHY, HEALTHY, cards -> cards.subList(cardsLeft, 8).clear(), HEALTHY);

        assertVerdict(run(hosts), ExitStatus.FAILED, "", "rank 2 (n2): mlx5_" + cardsLeft, "is missing", "--expect");
        design = declared(hosts.getFirst());
        assertVerdict(run(hosts), ExitStatus.FAILED, "", "--expect");
        design = declared(hosts.getFirst(), hosts.get(2));
        assertVerdict(run(hosts), ExitStatus.PASSED, "", "2 kinds");
    }

    @Test
    void aHostThatLostCardsDoesNotPassAsASmallerKind() {
        List<Inventory> good = hosts(8, HEALTHY, cards -> cards.subList(4, 8).clear());
        design = declared(good.toArray(Inventory[]::new));
        assertVerdict(
                run(hosts(8, HEALTHY, cards -> cards.subList(5, 8).clear(), HEALTHY)),
                ExitStatus.FAILED,
                "",
                "is missing");

        // An earlier run knows each host by its name.
        design = new Design(
                List.of(
                        new Design.Kind(good.getFirst(), List.of("n0", "n1", "n2")),
                        new Design.Kind(good.getLast(), List.of("storage"))),
                0,
                false);
        assertVerdict(
                run(hosts(8, HEALTHY, cards -> cards.subList(4, 8).clear(), HEALTHY)),
                ExitStatus.FAILED,
                "n1",
                "is missing");
    }

    @Test
    void aLinkOnHalfOfItsLanesDoesNotPassAsAnOlderKind() {
        design = declared(hosts(1, HEALTHY, last(card -> card.laneGbps = 50)).toArray(Inventory[]::new));
        assertVerdict(run(hosts(1, HEALTHY, last(card -> card.lanes = 2), HEALTHY)), ExitStatus.FAILED, "n1", "2x NDR");
    }

    @Test
    void aDownPortOnAHostWithOtherCardsDrainsIt() {
        Consumer<List<Card>> other = cards -> {
            cards.forEach(card -> card.model = "MT4131");
            cards.getLast().state = PortInfo.DOWN;
        };
        assertVerdict(
                run(hosts(2, HEALTHY, other, HEALTHY, HEALTHY)), ExitStatus.FAILED, "n1", "mlx5_1 port 1 is down");
    }

    @ParameterizedTest
    @CsvSource({
        "device_resets, 1, was reset",
        "link_downed, 1, lost its link",
        "link_down_events_phy, 1, lost its link",
        "symbol_error, 500, physical errors"
    })
    void anEventInOneRoundDrainsItsHost(String counter, long growth, String words) {
        AtomicInteger tests = new AtomicInteger();
        countersOf = end ->
                end.name().equals("n1 mlx5_0") && tests.incrementAndGet() == 2 ? Map.of(counter, growth) : Map.of();
        assertVerdict(run(hosts(1, HEALTHY, HEALTHY, HEALTHY, HEALTHY)), ExitStatus.FAILED, "n1", words);
    }

    @ParameterizedTest
    @CsvSource({
        "symbol_error, 1, 1, PASSED, '', a few physical errors",
        "symbol_error, 1, 3, FAILED, n1, symbol_error=3",
        "rx_crc_errors_phy, 10000, 3, FAILED, n1, rx_crc_errors_phy=30000",
        "rx_crc_errors_phy, 10000, 1, FAILED, '', its partner's"
    })
    void errorsCountByTheirRateAndRecurrence(
            String counter, long growth, int times, ExitStatus status, String drained, String words) {
        AtomicInteger tests = new AtomicInteger();
        countersOf = end ->
                end.name().equals("n1 mlx5_0") && tests.incrementAndGet() <= times ? Map.of(counter, growth) : Map.of();
        assertVerdict(run(hosts(1, HEALTHY, HEALTHY, HEALTHY, HEALTHY)), status, drained, words);
    }

    @ParameterizedTest
    @CsvSource({"rx_icrc_encapsulated, ''", "rx_symbol_err_phy, n1"})
    void damagedPacketsDrainNobodyWhileOtherHostsMayHaveThemUnseen(String counter, String drained) {
        Consumer<List<Card>> hidden = last(card -> card.countersHidden = true);
        countersOf = end -> end.host().equals("n1") ? Map.of(counter, 10_000L) : Map.of();

        assertVerdict(run(hosts(1, hidden, HEALTHY, hidden, hidden)), ExitStatus.FAILED, drained, counter);
    }

    @Test
    void aFlapAfterAHostsLastTestCounts() {
        lastLooks.put(2, new LastLook(Map.of("mlx5_0 port 1", new LastLook.Growth(Map.of("link_downed", 1L), 10))));
        assertVerdict(run(hosts(1, HEALTHY, HEALTHY, HEALTHY)), ExitStatus.FAILED, "n2", "link_downed=1");
    }

    @ParameterizedTest
    @CsvSource({"MT4129, 2", "MT4131, 1"})
    void aNarrowLinkOfAnotherProductFailsAndDrainsNobody(String model, int lanes) {
        Consumer<List<Card>> usual = last(card -> card.board = "MT_0000000838");
        Consumer<List<Card>> replaced = last(card -> {
            card.board = "DEL0000000027";
            card.model = model;
            card.lanes = lanes;
        });
        assertVerdict(run(hosts(1, usual, usual, replaced)), ExitStatus.FAILED, "", lanes + "x NDR", "--expect");
    }

    @Test
    void aFrontEndPortMakesNoSpareOfTheOnlyPlane() {
        Consumer<List<Card>> unmanaged = cards -> {
            cards.getFirst().ethernet = true;
            cards.getFirst().defaultRoute = true;
            cards.getLast().state = "init";
            cards.getLast().lanes = 2;
        };
        assertVerdict(run(hosts(2, unmanaged, unmanaged)), ExitStatus.FAILED, "", "no subnet manager");
    }

    @Test
    void aFrontEndPortDoesNotStandInForInfinibandThatIsDown() {
        Consumer<List<Card>> down = cards -> {
            cards.getFirst().ethernet = true;
            cards.getFirst().defaultRoute = true;
            cards.getLast().state = "down";
        };
        assertVerdict(run(hosts(2, down, down)), ExitStatus.FAILED, "", "holds the default route", "--exclude");

        Consumer<List<Card>> spare =
                down.andThen(cards -> cards.getLast().pci = cards.getFirst().pci.replace(".0", ".1"));
        assertVerdict(run(hosts(2, spare, spare)), ExitStatus.PASSED, "", "PASS");
    }

    @Test
    void oneLaneFailsThoughEveryHostHasItUnlessItIsDeclared() {
        List<Inventory> hosts = hosts(1, last(card -> card.lanes = 1), last(card -> card.lanes = 1));
        assertVerdict(run(hosts), ExitStatus.FAILED, "", "on one lane", "--expect");

        design = declared(hosts.getFirst());
        assertVerdict(run(hosts), ExitStatus.PASSED, "", "PASS");
    }

    @Test
    void aBusyHostIsNotJudgedAndItsPartnersHaveNothingAgainstThem() {
        busyHost = "n2";
        FabricVerdict verdict = run(hosts(1, HEALTHY, HEALTHY, HEALTHY, HEALTHY));

        assertVerdict(
                verdict,
                ExitStatus.NOT_CHECKED,
                "",
                "n2: It carries other traffic.",
                "3 passed, 0 failed, 3 not judged");
        assertThat(SimulatedCluster.linesOf(verdict)).noneMatch(line -> line.startsWith("Warning"));
    }

    @Test
    void oneFaultOnEveryHostIsOneFindingWhateverItsPortsAndFigures() {
        countersOf = end -> end.host().equals("n" + end.device().charAt(5))
                ? Map.of("symbol_error", 100L * end.device().charAt(5))
                : Map.of();
        FabricVerdict verdict = run(hosts(4, HEALTHY, HEALTHY, HEALTHY, HEALTHY));

        assertVerdict(verdict, ExitStatus.FAILED, "", "every host, such as n0");
        assertThat(verdict.suspects()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"4, FAILED", "2, PASSED"})
    void aPlaneWithoutASubnetManagerFailsUnlessItIsSlowerOrDeclared(int lanes, ExitStatus status) {
        Consumer<List<Card>> unmanaged = last(card -> {
            card.state = "init";
            card.lanes = lanes;
        });
        List<Inventory> hosts = hosts(2, unmanaged, unmanaged, unmanaged);

        assertVerdict(run(hosts), status, "", "no subnet manager");
        design = declared(hosts.getFirst());
        assertVerdict(run(hosts), ExitStatus.PASSED, "", "declares that");
    }

    @Test
    void hiddenCountersAreTheLastThingSaidAndFailNoStrictRun() {
        Consumer<List<Card>> hidden = last(card -> card.countersHidden = true);
        criteria = new Criteria(0, 0, 0, RailCount.ANY, false, true, false);
        List<String> lines = SimulatedCluster.linesOf(run(hosts(1, hidden, hidden, hidden)));

        assertThat(lines.getLast()).startsWith("PASS");
        assertThat(lines.get(lines.size() - 2))
                .startsWith("Not checked: On every host: The cables of mlx5_0")
                .contains("host's network");
        assertVerdict(
                run(hosts(1, HEALTHY, last(card -> card.mtu = 2048), HEALTHY)),
                ExitStatus.FAILED,
                "",
                "Warning: On n1");
    }

    @ParameterizedTest
    @CsvSource({"false, n2", "true, ''"})
    void aSlowPortIsDrainedOnlyIfAJobOnItWouldHaveShown(boolean hidden, String drained) {
        shareOf = ends -> ends.stream().anyMatch(end -> end.host().equals("n2")) ? 0.5 : 0.96;
        assertVerdict(
                run(hosts(1, HEALTHY, HEALTHY, last(card -> card.countersHidden = hidden), HEALTHY, HEALTHY)),
                ExitStatus.FAILED,
                drained,
                "Suspect: rank 2");
    }

    @Test
    void aNarrowLinkToTheCpuIsNamed() {
        Consumer<List<Card>> narrow = last(card -> card.narrowest = new PcieLink.Bridge("0000:16:00.0", 32, 8));
        assertVerdict(
                run(hosts(2, HEALTHY, narrow, HEALTHY)),
                ExitStatus.FAILED,
                "n1",
                "32 GT/s x8 between the bridge 0000:16:00.0 and the CPU");
    }

    @Test
    void aHostThatCannotStartOrNeverJoinsIsNotBroken() {
        List<Inventory> hosts = hosts(1, HEALTHY, HEALTHY, HEALTHY, HEALTHY, HEALTHY);
        absent.put(3, Finding.fail("absent", "never joined.", ""));

        assertVerdict(
                run(
                        hosts,
                        rank -> rank == 1
                                ? new Enrolment("", null, "There is no mlx5_9.")
                                : rank == 3 ? Enrolment.ABSENT : new Enrolment("", Offer.of(hosts.get(rank)), null)),
                ExitStatus.NOT_CHECKED,
                "",
                "cannot take part",
                "never joined");
    }

    @Test
    void aMistypedMarkOnOneHostDrainsNobody() {
        List<Inventory> hosts = hosts(1, HEALTHY, HEALTHY, HEALTHY, HEALTHY, HEALTHY);
        odd.put(2, offer(hosts.get(2), new Criteria(0, 3600, 0, RailCount.ANY, false, false, false)));

        assertVerdict(run(hosts), ExitStatus.NOT_CHECKED, "", "other options");
    }

    @Test
    void aWrongNumberOfRailsDrainsNobodyAndHidesNoSickHost() {
        criteria = new Criteria(0, 0, 0, new RailCount(2, 0), false, false, false);

        assertVerdict(run(hosts(1, HEALTHY, HEALTHY)), ExitStatus.FAILED, "", "every host");
        assertVerdict(run(hosts(1, HEALTHY, HEALTHY, last(card -> card.lanes = 1))), ExitStatus.FAILED, "n2", "1x NDR");
        assertVerdict(
                run(hosts(1, HEALTHY, HEALTHY, last(card -> card.state = PortInfo.DOWN))),
                ExitStatus.FAILED,
                "n2",
                "No port is usable");
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 4})
    void aRingWithoutASwitchPasses(int size) {
        IntFunction<Set<String>> cable = host -> Set.of("n" + host + " mlx5_1", "n" + (host + 1) % size + " mlx5_0");
        shareOf = ends -> IntStream.range(0, size)
                        .mapToObj(cable)
                        .anyMatch(Set.of(ends.client().name(), ends.server().name())::equals)
                ? 0.96
                : 0;
        List<Inventory> hosts = hosts(2, HEALTHY, HEALTHY, HEALTHY, HEALTHY).subList(0, size);

        assertVerdict(run(hosts), ExitStatus.PASSED, "", "without a switch");
        ToDoubleFunction<Both<Subject>> whole = shareOf;
        shareOf = ends -> ends.server().name().equals("n0 mlx5_1") ? 0 : whole.applyAsDouble(ends);
        assertVerdict(run(hosts), ExitStatus.FAILED, "", "No packet gets through");
    }

    @Test
    void twoKindsThatCannotReachEachOtherFailUntilTheyAreDeclared() {
        Consumer<List<Card>> old = last(card -> card.model = "MT4123");
        List<Inventory> hosts = hosts(1, HEALTHY, HEALTHY, old, old);
        shareOf = ends ->
                ends.client().host().compareTo("n2") < 0 == ends.server().host().compareTo("n2") < 0 ? 0.96 : 0;

        assertVerdict(run(hosts), ExitStatus.FAILED, "", "separate fabrics");
        design = declared(hosts.getFirst(), hosts.getLast());
        assertVerdict(run(hosts), ExitStatus.PASSED, "", "separate fabrics");
    }

    @Test
    void aFigureAboveTheLinksRateIsNotJudged() {
        shareOf = _ -> 1.3;
        assertVerdict(run(hosts(1, HEALTHY, HEALTHY)), ExitStatus.NOT_CHECKED, "", "more than a link of 400 carries");
    }
}
