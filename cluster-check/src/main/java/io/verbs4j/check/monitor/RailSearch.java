package io.verbs4j.check.monitor;

import io.verbs4j.check.monitor.RailMemory.Wiring;
import io.verbs4j.check.verify.Both;
import io.verbs4j.internal.ports.PortPairing;
import io.verbs4j.internal.ports.PortPairing.Pair;
import io.verbs4j.internal.ports.PortTraits;
import io.verbs4j.tools.host.PortInfo;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Pairs this host's ports with one peer's at one moment. Two ports are known to belong together if they are twins on hosts of one kind, or have answered each other.
 * Any other pair is a guess, and a port whose guess gets no answer tries the peer's other ports in turn. A healthy port may have no counterpart on a peer,
 * so a guess counts loss only for a port that has found none on any peer, although this one should have one for it.
 */
final class RailSearch {
    /** So many unanswered guesses leave each group's current peer the time to answer. */
    private static final int MISSES_OF_DEAD_PORT = 2 * PeerGroup.COUNT;

    private final RailMemory memory;
    private final Announcement self;
    private final Announcement peer;
    private final List<PortTraits> ours;
    private final List<PortTraits> theirs;
    private final PortPairing pairing;
    private final List<Pair> possible;
    private final Set<Pair> answered;
    private final List<Pair> likeliest;

    // Virtual machines of one kind may differ in their PCI addresses, and pods in their devices' names.
    private final boolean hasSameNames;
    private final boolean hasSameCables;

    /** The ports that need no guess, by their places. */
    private final Both<Set<Integer>> taken = new Both<>(new HashSet<>(), new HashSet<>());

    private final Map<Integer, Rail> railOfPort = new TreeMap<>();

    /** Returns at most one rail for each of this host's ports. */
    static List<Rail> between(RailMemory memory, Announcement self, Announcement peer) {
        return new RailSearch(memory, self, peer).rails();
    }

    private RailSearch(RailMemory memory, Announcement self, Announcement peer) {
        this.memory = memory;
        this.self = self;
        this.peer = peer;
        ours = PortInfo.traitsOf(self.infos());
        theirs = PortInfo.traitsOf(peer.infos());
        pairing = new PortPairing(ours, theirs);
        possible = pairing.all();
        answered = possible.stream()
                .filter(pair -> memory.hasAnswered(wiringOf(pair)))
                .collect(Collectors.toSet());
        likeliest = pairing.best(answered);
        hasSameNames = agreeIn(PortTraits::name);
        hasSameCables = agreeIn(PortTraits::cable);
    }

    private boolean agreeIn(Function<PortTraits, String> trait) {
        return ours.stream()
                .map(trait)
                .collect(Collectors.toSet())
                .equals(theirs.stream().map(trait).collect(Collectors.toSet()));
    }

    private List<Rail> rails() {
        likeliest.forEach(this::takeIfKnown);
        // Several of this host's ports may share one of the peer's.
        possible.stream().filter(this::canBeProbed).forEach(this::takeIfKnown);
        takeCounterpartsOfUnusable();
        noteFlatFabrics();
        possible.stream()
                .filter(pair -> !taken.client().contains(pair.client()) && isWorthTrying(pair))
                .collect(Collectors.groupingBy(Pair::client))
                .forEach(this::guess);
        IntStream.range(0, ours.size())
                .filter(port -> memory.isLeftOver(nameOf(port))
                        && !memory.hasCounterpart(nameOf(port))
                        && !isLikeOneOnFlatFabric(port))
                .forEach(this::tryForFlatFabric);
        return List.copyOf(railOfPort.values());
    }

    private void takeIfKnown(Pair pair) {
        if (!taken.client().contains(pair.client()) && isKnown(pair)) {
            take(pair);
            use(pair, false);
        }
    }

    /** Two ports whose own counterparts are down do not make a rail. */
    private void takeCounterpartsOfUnusable() {
        for (int client = 0; client < ours.size(); client++) {
            for (int server = 0; server < theirs.size(); server++) {
                Pair pair = new Pair(client, server);
                if (ours.get(client).usable() != theirs.get(server).usable() && isKnown(pair)) {
                    take(pair);
                    if (ours.get(client).usable()) {
                        memory.noteCounterpart(nameOf(client));
                    }
                }
            }
        }
    }

    /** Two pairs that answer and have a port in common show that their fabric is not divided into rails. */
    private void noteFlatFabrics() {
        for (Function<Pair, Integer> end : List.<Function<Pair, Integer>>of(Pair::client, Pair::server)) {
            answered.stream().collect(Collectors.groupingBy(end)).values().stream()
                    .filter(pairs -> pairs.size() > 1)
                    .flatMap(List::stream)
                    .forEach(pair -> memory.noteFlatFabric(nameOf(pair.client())));
        }
    }

    /** Each miss costs an exchange over TCP, so a pair that is unlikely rests after one. */
    private void guess(int port, List<Pair> candidates) {
        boolean shouldBeAnswered = !memory.hasCounterpart(nameOf(port))
                && (seemsToHaveCounterpart(port, candidates) || seemsOnFlatFabric(port, candidates));
        boolean allWereTried = candidates.stream().allMatch(pair -> lastMiss(pair) > 0);
        // Where every peer has other PCI addresses, a turn may be too short to try everything on one of them.
        boolean isDead = shouldBeAnswered
                && memory.missesOf(nameOf(port)) >= MISSES_OF_DEAD_PORT * (allWereTried ? 1 : theirs.size());
        candidates.stream()
                .filter(pair -> shouldBeAnswered || isLikely(pair) || memory.isDue(wiringOf(pair)))
                .min(Comparator.comparingLong(this::lastMiss)
                        .thenComparing(pair -> !isLikely(pair))
                        .thenComparing(pair -> !likeliest.contains(pair))
                        .thenComparingInt(pair -> Math.abs(pair.client() - pair.server())))
                .ifPresent(pair -> use(pair, isDead));
        if (candidates.stream().noneMatch(this::isLikely)) {
            memory.noteLeftOver(nameOf(port));
        }
    }

    /** Where nothing is remembered, a free port suggests it, unless the real counterpart may be on a host that has not been reached. */
    private boolean seemsToHaveCounterpart(int port, List<Pair> candidates) {
        List<String> recalled = memory.recalledOf(nameOf(port));
        return recalled.isEmpty()
                ? memory.hasReachedAllPeers() && candidates.stream().anyMatch(this::isLikely)
                : candidates.stream()
                        .anyMatch(pair -> recalled.contains(wiringOf(pair).theirKind()));
    }

    /** A port that is left over is either dead or on a rail that the peer lacks. A working port like it tells which, by trying the peer's other ports. */
    private void tryForFlatFabric(int leftOver) {
        Optional<Integer> working = answered.stream()
                .map(Pair::client)
                .filter(port -> haveSameJob(port, leftOver))
                .min(Comparator.naturalOrder());
        working.flatMap(port -> possible.stream()
                        .filter(pair -> pair.client() == port && !isKnown(pair) && isWorthTrying(pair))
                        .filter(pair -> memory.isDue(wiringOf(pair)))
                        .findFirst())
                .ifPresent(pair -> use(pair, false));
    }

    /** Ports in one IP subnet should reach each other, unless a working port has shown that they do not. */
    private boolean seemsOnFlatFabric(int port, List<Pair> candidates) {
        return (isLikeOneOnFlatFabric(port) && memory.hasReachedAllPeers())
                || (candidates.stream().anyMatch(pairing::shareSubnet)
                        && possible.stream()
                                .filter(pair -> memory.hasCounterpart(nameOf(pair.client())))
                                .noneMatch(pair -> lastMiss(pair) > 0 && pairing.shareSubnet(pair)));
    }

    private boolean isLikeOneOnFlatFabric(int port) {
        return IntStream.range(0, ours.size())
                .anyMatch(other -> memory.isOnFlatFabric(nameOf(other)) && haveSameJob(other, port));
    }

    /** A port for storage, or for the front end, may have a fabric of its own. */
    private boolean haveSameJob(int one, int other) {
        PortInfo first = self.ports().get(one).port();
        PortInfo second = self.ports().get(other).port();
        return first.linkLayer().equals(second.linkLayer())
                && first.hasModelOf(second)
                && first.besideGpu() == second.besideGpu()
                && first.defaultRoute() == second.defaultRoute();
    }

    private boolean isLikely(Pair pair) {
        return !taken.server().contains(pair.server()) && pairing.areAlike(pair);
    }

    /** A damaged link may have trained at another rate, which makes its port less alike. */
    private boolean isWorthTrying(Pair pair) {
        Both<Announcement.Entry> ends = endsOf(pair);
        return canBeProbed(pair)
                && (pairing.areAlike(pair)
                        || ends.client().port().hasModelOf(ends.server().port()));
    }

    private boolean canBeProbed(Pair pair) {
        return endsOf(pair).stream().allMatch(end -> end.target() != null);
    }

    private void take(Pair pair) {
        taken.client().add(pair.client());
        taken.server().add(pair.server());
    }

    private void use(Pair pair, boolean isPortDead) {
        railOfPort.put(pair.client(), new Rail(endsOf(pair), memory, wiringOf(pair), areTwins(pair), isPortDead));
    }

    private boolean isKnown(Pair pair) {
        return areTwins(pair) || memory.hasAnswered(wiringOf(pair));
    }

    private boolean areTwins(Pair pair) {
        PortTraits client = ours.get(pair.client());
        PortTraits server = theirs.get(pair.server());
        boolean sameName = client.name().equals(server.name());
        boolean sameCable = client.cable().equals(server.cable());
        return PortTraits.isSameModel(self.machine(), peer.machine())
                && ((sameName && (sameCable || hasSameNames)) || (sameCable && hasSameCables));
    }

    private long lastMiss(Pair pair) {
        return memory.lastMiss(wiringOf(pair));
    }

    private String nameOf(int port) {
        return ours.get(port).name();
    }

    private Wiring wiringOf(Pair pair) {
        PortTraits server = theirs.get(pair.server());
        return new Wiring(nameOf(pair.client()), peer.machine(), server.name(), server.pciAddress());
    }

    private Both<Announcement.Entry> endsOf(Pair pair) {
        return new Both<>(self.ports().get(pair.client()), peer.ports().get(pair.server()));
    }
}
