package io.verbs4j.check.fabric;

import io.verbs4j.check.baseline.Design;
import io.verbs4j.check.baseline.MadeUpHosts;
import io.verbs4j.check.baseline.MadeUpHosts.Card;
import io.verbs4j.check.json.FabricHead;
import io.verbs4j.check.json.FabricVerdict;
import io.verbs4j.check.model.CheckRun;
import io.verbs4j.check.model.FabricPorts;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.RankPair;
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
import io.verbs4j.check.verify.Side;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.RunInfo;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A cluster with planted faults, which gives the measurements that its hosts would make. */
final class SimulatedCluster implements FabricRun.Cluster {
    enum Kind {
        PORT_DOWN,
        PORT_MISSING,
        PORT_NARROW,
        PCIE_NARROW,
        BAD_CABLE,
        /** The card is reset once, in the second round. */
        RESET,
        PORT_SILENT,
        PORT_SLOW,
        /** The port gets 84 to 89% of its link, where the mark is 90. */
        PORT_NEAR_MARK,
        /** Six tests in ten are slow. */
        PORT_INTERMITTENT,
        HOST_SLOW,
        HOST_SILENT,
        LEAF_SLOW,
        /** Half of the tests across the leaf's uplinks are slow. */
        LEAF_PARTLY_SLOW,
        /** The uplink that leads to this host has half its rate, which slows what comes over it to a few hosts, and what they send to some. */
        UPLINK_SLOW,
        LEAF_CUT_OFF,
        /** The ports of all the leaf's hosts are down. */
        LEAF_DEAD,
        RAIL_SLOW,
        NO_SUBNET_MANAGER;

        boolean isOfHost() {
            return compareTo(HOST_SILENT) <= 0;
        }
    }

    /** A leaf's fault is that of this host's leaf. A rail of -1 means all. */
    record Planted(Kind kind, int host, int rail) {}

    /** A job uses this host's ports, or takes its cores, from one round until before another. */
    record Disturbance(boolean ofPorts, int host, int from, int until) {}

    final int hosts;
    final int rails;
    final SimulatedSwitches switches;
    final List<Planted> planted = new ArrayList<>();
    final List<Disturbance> disturbances = new ArrayList<>();

    /** The share of healthy tests that read low even when the pair repeats them. As many have one stray symbol error. */
    double noise;

    /** The hosts from this rank on are of an older kind, with half the rate. */
    int firstOldHost = Integer.MAX_VALUE;

    /** Whether those have the same cards as the others, and are only on slower switches. */
    boolean oldHostsHaveTheSameCards;

    Policy policy = Policy.DEFAULT;
    final Map<Integer, Finding> absent = new TreeMap<>();

    /** How many rounds have run, with the retests. */
    int roundsRun;

    final List<Inventory> inventories = new ArrayList<>();
    private final SplittableRandom random;
    private final Map<Integer, List<Planted>> ofHost = new HashMap<>();
    private List<Planted> ofSwitches = List.of();
    private final Set<List<Integer>> wasReset = new HashSet<>();
    private int[][] indexOfRail;

    SimulatedCluster(int hosts, int rails, int leafSize, SplittableRandom random) {
        this.hosts = hosts;
        this.rails = rails;
        this.random = random;
        switches = new SimulatedSwitches(hosts, leafSize);
    }

    /** Returns the topology that the cluster's operator would have in Slurm. */
    Topology topology() {
        return Topology.ofHosts(IntStream.range(0, hosts)
                .boxed()
                .collect(Collectors.toMap(
                        host -> "node" + host, host -> List.of("leaf" + switches.leafOf[host], "spine"))));
    }

    /** Returns what {@code --expect} makes of one good host of each kind, which are not among those tested. */
    Design design() {
        return new Design(
                Stream.of(false, true)
                        .map(old ->
                                new Design.Kind(MadeUpHosts.host("good", "", cardsOf(hosts, old)), List.<String>of()))
                        .toList(),
                0,
                false);
    }

    FabricVerdict run(int rounds) {
        return run(new Schedule(false, rounds, 1));
    }

    FabricVerdict run(Schedule schedule) {
        ClusterJudge judge = judge();
        return new FabricRun(this, judge, note -> {}).run(schedule.rounds(judge.layout), (round, outcomes) -> {});
    }

    private ClusterJudge judge() {
        planted.stream()
                .filter(fault -> fault.kind.isOfHost())
                .forEach(fault -> ofHost.computeIfAbsent(fault.host, _ -> new ArrayList<>())
                        .add(fault));
        ofSwitches = planted.stream().filter(fault -> !fault.kind.isOfHost()).toList();
        indexOfRail = new int[hosts][rails];
        IntStream.range(0, hosts)
                .mapToObj(this::inventory)
                .skip(inventories.size())
                .toList()
                .forEach(inventories::add);
        return new ClusterJudge(
                HostNames.of(names(), names()),
                inventories.stream()
                        .map(host -> new Enrolment("", Offer.of(host), null))
                        .toList(),
                policy);
    }

    List<String> names() {
        return IntStream.range(0, hosts).mapToObj(host -> "node" + host).toList();
    }

    static List<String> linesOf(FabricVerdict verdict) {
        return FabricText.linesOf(verdict.findings(), verdict.verdict());
    }

    static List<String> drainedBy(FabricVerdict verdict) {
        return verdict.findings().stream()
                .filter(finding -> finding.action() == Finding.Action.DRAIN)
                .map(finding -> finding.subject().host())
                .distinct()
                .toList();
    }

    /** Writes the file of a quick run, and returns its result. Unless it finishes, the file has only the planned rounds. */
    CheckRun runQuickly(Path file, boolean finishes, String... options) {
        ClusterJudge judge = judge();
        Rounds rounds = Rounds.quick(judge.layout, 1);
        FabricHead head = new FabricHead(
                "fabric",
                1,
                names(),
                rounds.pairs(),
                new RunInfo("2026-01-02T03:04:05Z", "0.1.0", List.of(options)),
                1,
                names(),
                inventories);
        FabricPorts ports = new FabricPorts(names());
        FabricJsonWriter writer = new FabricJsonWriter(file);
        writer.begin(head);
        FabricVerdict verdict = new FabricRun(this, judge, note -> {}).run(rounds, (round, outcomes) -> {
            writer.add(round, outcomes);
            outcomes.forEach(ports::add);
        });
        if (finishes) {
            writer.finish(verdict);
        }
        return verdict.toRun(head, ports);
    }

    Path store(Path file, boolean finishes, String... options) {
        runQuickly(file, finishes, options);
        return file;
    }

    private List<Card> cardsOf(int host, boolean old) {
        List<Card> cards = MadeUpHosts.cards(rails);
        for (int rail = 0; rail < rails; rail++) {
            Card card = cards.get(rail);
            card.guid = "0200:0000:%04x:%04x".formatted(host, rail);
            card.board = "MT_0000000838";
            if (old) {
                card.speed = "HDR";
                card.laneGbps = 50;
            }
            if (old && !oldHostsHaveTheSameCards) {
                card.model = "MT4123";
                card.board = "MT_0000000223";
                card.pcieSpeed = 16;
            }
        }
        return cards;
    }

    private Inventory inventory(int host) {
        List<Card> present = new ArrayList<>();
        List<Card> cards = cardsOf(host, host >= firstOldHost);
        for (int rail = 0; rail < rails; rail++) {
            Card card = cards.get(rail);
            for (Planted fault : ofSwitches) {
                if (isOn(fault, rail) && fault.kind == Kind.NO_SUBNET_MANAGER) {
                    card.state = "init";
                } else if (isOn(fault, rail) && fault.kind == Kind.LEAF_DEAD && !switches.crosses(host, fault.host)) {
                    card.state = PortInfo.DOWN;
                    card.hadLink = true;
                }
            }
            card.state = has(Kind.PORT_DOWN, host, rail) ? PortInfo.DOWN : card.state;
            card.lanes = has(Kind.PORT_NARROW, host, rail) ? 2 : 4;
            card.pcieWidth = has(Kind.PCIE_NARROW, host, rail) ? 4 : 16;
            boolean missing = has(Kind.PORT_MISSING, host, rail);
            indexOfRail[host][rail] = missing || !card.state.equals(PortInfo.ACTIVE) ? -1 : present.size();
            if (!missing) {
                present.add(card);
            }
        }
        return MadeUpHosts.host("node" + host, "", present);
    }

    private static boolean isOn(Planted fault, int rail) {
        return fault.rail < 0 || fault.rail == rail;
    }

    private boolean has(Kind kind, int host, int rail) {
        for (Planted fault : ofHost.getOrDefault(host, List.of())) {
            if (fault.kind == kind && isOn(fault, rail)) {
                return true;
            }
        }
        return false;
    }

    private boolean isDisturbed(boolean ofPorts, int host) {
        for (Disturbance each : disturbances) {
            if (each.ofPorts == ofPorts && each.host == host && each.from <= roundsRun && roundsRun < each.until) {
                return true;
            }
        }
        return false;
    }

    @Override
    public Map<RankPair, PairMeasurement> test(List<RankPair> pairs) {
        switches.startRound(pairs, rails);
        Map<RankPair, PairMeasurement> measured = new HashMap<>();
        for (RankPair pair : pairs) {
            List<RailMeasurement> results = new ArrayList<>();
            for (int rail = 0; rail < rails; rail++) {
                if (indexOfRail[pair.high()][rail] >= 0 && indexOfRail[pair.low()][rail] >= 0) {
                    results.add(measure(pair.high(), pair.low(), rail));
                }
            }
            measured.put(pair, new PairMeasurement(Criteria.DEFAULT, results, List.of(), null));
        }
        roundsRun++;
        return measured;
    }

    /** Returns the measurement of a rail on which no packet gets through. */
    static RailMeasurement unreachable(Both<End> ends) {
        return new RailMeasurement(
                ends,
                false,
                4096,
                List.of(),
                RailMeasurement.Problem.onTheWay(Check.PING, "No packet gets through."),
                null,
                null,
                0,
                0,
                List.of(),
                null);
    }

    /** The other pairs go on while one retests a rail, so that retest gets no more than the load did. */
    private RailMeasurement measure(int client, int server, int rail) {
        Both<End> ends = new Both<>(end(client, rail), end(server, rail));
        double best = random.nextDouble() < noise ? 0.85 : random.nextDouble(0.91, 0.98);
        double both = Math.min(
                Math.min(capacityOf(client, rail, best), capacityOf(server, rail, best)),
                best * acrossFaults(client, server, rail));
        if (both == 0) {
            return unreachable(ends);
        }
        if (isDisturbed(true, client) || isDisturbed(true, server)) {
            RailMeasurement.Remark busy = new RailMeasurement.Remark(
                    isDisturbed(true, client) ? Side.CLIENT : Side.SERVER, "busy", "It carries other traffic.");
            return new RailMeasurement(ends, false, 4096, List.of(Check.PING), null, null, null, 0, 0, List.of(), busy);
        }
        Sample sent = sample(client, server, rail, both, best);
        Sample received = sample(server, client, rail, both, best);
        Sample slower = sent.gbps() < received.gbps() ? sent : received;
        Sample alone = slower.gbps()
                        < 0.9
                                * Math.min(
                                        portOf(client, rail).gbps(),
                                        portOf(server, rail).gbps())
                ? slower
                : null;
        return new RailMeasurement(
                ends,
                false,
                4096,
                List.of(Check.values()),
                null,
                new Bandwidth(new Both<>(sent, received), alone, 0, 4, null),
                new Bandwidth(new Both<>(received, sent), alone, 0, 4, null),
                2,
                random.nextDouble(3.5, 5),
                List.of(),
                null);
    }

    private PortInfo portOf(int host, int rail) {
        return inventories.get(host).ports().get(indexOfRail[host][rail]);
    }

    /** A slow port still keeps up with a partner of half its rate. */
    private double capacityOf(int host, int rail, double best) {
        double share = best;
        for (Planted fault : ofHost.getOrDefault(host, List.of())) {
            share = Math.min(
                    share,
                    !isOn(fault, rail)
                            ? 1
                            : switch (fault.kind) {
                                case PORT_SILENT, HOST_SILENT -> 0;
                                case PORT_SLOW, HOST_SLOW -> best / 2;
                                case PCIE_NARROW -> best / 4;
                                case PORT_NEAR_MARK -> random.nextDouble(0.84, 0.89);
                                case PORT_INTERMITTENT -> random.nextDouble() < 0.6 ? best / 2 : 1;
                                default -> 1;
                            });
        }
        return share * portOf(host, rail).gbps();
    }

    /** Returns the Gb/s that the switches' faults leave in both directions. */
    private double acrossFaults(int client, int server, int rail) {
        double share = 1;
        for (Planted fault : ofSwitches) {
            boolean atLeaf = switches.crosses(client, server)
                    && !(switches.crosses(fault.host, client) && switches.crosses(fault.host, server));
            share *= !isOn(fault, rail)
                    ? 1
                    : switch (fault.kind) {
                        case LEAF_SLOW -> atLeaf ? 0.5 : 1;
                        case LEAF_PARTLY_SLOW -> atLeaf && random.nextBoolean() ? 0.5 : 1;
                        case LEAF_CUT_OFF -> atLeaf ? 0 : 1;
                        case RAIL_SLOW -> 0.7;
                        default -> 1;
                    };
        }
        return share
                * Math.min(portOf(client, rail).gbps(), portOf(server, rail).gbps());
    }

    private Sample sample(int from, int to, int rail, double most, double best) {
        double share = switches.shareOf(from, to, rail);
        for (Planted fault : ofSwitches) {
            boolean atLeaf = switches.crosses(from, to)
                    && !(switches.crosses(fault.host, from) && switches.crosses(fault.host, to));
            share *= fault.kind == Kind.UPLINK_SLOW
                            && isOn(fault, rail)
                            && atLeaf
                            && switches.spineOf(to, rail) == switches.spineOf(fault.host, rail)
                    ? 0.5
                    : 1;
        }
        double starved = isDisturbed(false, from) ? 0.6 : 0;
        return new Sample(
                (1 - starved)
                        * Math.min(
                                most,
                                best
                                        * share
                                        * Math.min(
                                                portOf(from, rail).gbps(),
                                                portOf(to, rail).gbps())),
                starved);
    }

    private End end(int host, int rail) {
        Map<String, Long> counters = has(Kind.BAD_CABLE, host, rail)
                ? Map.of("symbol_error", 70L)
                : roundsRun > 0 && has(Kind.RESET, host, rail) && wasReset.add(List.of(host, rail))
                        ? Map.of("device_resets", 1L)
                        : noise > 0 && random.nextDouble() < noise ? Map.of("symbol_error", 1L) : Map.of();
        return new End(indexOfRail[host][rail], -1, -1, MemoryPath.THROUGH_CPU, counters, 14);
    }

    @Override
    public BitSet present() {
        BitSet all = new BitSet();
        all.set(0, hosts);
        absent.keySet().forEach(all::clear);
        return all;
    }

    @Override
    public Map<Integer, Finding> absent() {
        return absent;
    }

    @Override
    public Map<Integer, LastLook> lastLooks() {
        return Map.of();
    }

    @Override
    public boolean wasStopped() {
        return false;
    }
}
