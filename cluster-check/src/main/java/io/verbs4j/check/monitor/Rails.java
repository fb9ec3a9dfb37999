package io.verbs4j.check.monitor;

import io.verbs4j.check.verify.Both;
import io.verbs4j.internal.ports.PortPairing;
import io.verbs4j.internal.ports.PortPairing.Pair;
import io.verbs4j.internal.ports.PortTraits;
import io.verbs4j.tools.host.PortInfo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Pairs this host's ports with a peer's. Two ports are known to belong together if they are twins on hosts of one kind, or have answered each other.
 * Any other pair is a guess, and a port whose guess gets no answer tries the peer's other free ports in turn. A healthy port may have no counterpart on a peer,
 * so a guess counts loss only for a port that has found none on any peer. Thread-safe.
 */
final class Rails {
    private static final int MAX_REMEMBERED = 4096;

    /** So many unanswered guesses leave each group's current peer the time to answer. */
    private static final int MISSES_OF_DEAD_PORT = 2 * PeerGroup.COUNT;

    private static final long ANSWERED = -1;

    /** A pair of ports. It names no host, so what one peer has shown holds for every peer of its kind. */
    private record Wiring(String ours, String theirMachine, String theirs, String theirPciAddress) {}

    /** Each is {@link #ANSWERED}, or has the number of its last miss. The latest comes last. */
    private final SequencedMap<Wiring, Long> outcomes = new LinkedHashMap<>();

    /** How many guesses of each of this host's ports have gone unanswered since every peer was met. */
    private final Map<String, Integer> missesOfPort = new HashMap<>();

    /** This host's ports that some peer has answered, or whose counterpart on some peer is down. */
    private final Set<String> portsWithCounterpart = new HashSet<>();

    private final Set<Integer> groupsThatMetAll = new HashSet<>();

    private long misses;

    /** One of this host's ports, as the client, and one of a peer's. */
    final class Rail {
        final Both<Announcement.Entry> ends;
        private final Wiring wiring;
        private final boolean hasTwins;
        private final boolean isPortDead;

        private Rail(Both<Announcement.Entry> ends, Wiring wiring, boolean hasTwins, boolean isPortDead) {
            this.ends = ends;
            this.wiring = wiring;
            this.hasTwins = hasTwins;
            this.isPortDead = isPortDead;
        }

        boolean isGuess() {
            return !hasTwins && !hasAnswered(wiring);
        }

        /** Returns whether an unanswered probe shows a fault, and not just a wrong guess. */
        boolean countsLoss() {
            return isPortDead || !isGuess();
        }

        void noteAnswer() {
            synchronized (Rails.this) {
                portsWithCounterpart.add(wiring.ours);
                remember(wiring, ANSWERED);
            }
        }

        void noteMiss() {
            synchronized (Rails.this) {
                if (isGuess()) {
                    missesOfPort.merge(wiring.ours, groupsThatMetAll.size() == PeerGroup.COUNT ? 1 : 0, Integer::sum);
                    remember(wiring, ++misses);
                }
            }
        }
    }

    private synchronized boolean hasAnswered(Wiring wiring) {
        return outcomes.getOrDefault(wiring, 0L) == ANSWERED;
    }

    private void remember(Wiring wiring, long outcome) {
        outcomes.putLast(wiring, outcome);
        if (outcomes.size() > MAX_REMEMBERED) {
            outcomes.pollFirstEntry();
        }
    }

    /** Notes that each peer of a group has been probed, or has failed to be. */
    synchronized void noteAllMet(int group) {
        groupsThatMetAll.add(group);
    }

    /** Returns at most one rail for each of this host's ports. */
    synchronized List<Rail> between(Announcement self, Announcement peer) {
        return new Search(self, peer).rails();
    }

    /** The pairing with one peer at one moment. */
    private final class Search {
        private final Announcement self;
        private final Announcement peer;
        private final List<PortTraits> ours;
        private final List<PortTraits> theirs;
        private final PortPairing pairing;

        // Virtual machines of one kind may differ in their PCI addresses, and pods in their devices' names.
        private final boolean hasSameNames;
        private final boolean hasSameCables;

        /** The ports that need no guess, by their places. */
        private final Both<Set<Integer>> taken = new Both<>(new HashSet<>(), new HashSet<>());

        Search(Announcement self, Announcement peer) {
            this.self = self;
            this.peer = peer;
            ours = PortInfo.traitsOf(self.infos());
            theirs = PortInfo.traitsOf(peer.infos());
            pairing = new PortPairing(ours, theirs);
            hasSameNames = agreeIn(PortTraits::name);
            hasSameCables = agreeIn(PortTraits::cable);
        }

        private boolean agreeIn(Function<PortTraits, String> trait) {
            return ours.stream()
                    .map(trait)
                    .collect(Collectors.toSet())
                    .equals(theirs.stream().map(trait).collect(Collectors.toSet()));
        }

        List<Rail> rails() {
            List<Pair> possible = pairing.all();
            List<Pair> likeliest = pairing.best(possible.stream()
                    .filter(pair -> hasAnswered(wiringOf(pair)))
                    .collect(Collectors.toSet()));
            List<Rail> rails = new ArrayList<>();
            for (Pair pair : likeliest.stream().filter(this::isKnown).toList()) {
                take(pair);
                rails.add(railOf(pair, false));
            }
            takeCounterpartsOfUnusable();
            List<Pair> guesses = possible.stream()
                    .filter(pair -> isFree(pair) && pairing.areAlike(pair))
                    .toList();
            boolean allWereTried = guesses.stream().allMatch(pair -> outcomes.containsKey(wiringOf(pair)));
            Comparator<Pair> order = Comparator.comparingLong((Pair pair) -> outcomes.getOrDefault(wiringOf(pair), 0L))
                    .thenComparing(pair -> !likeliest.contains(pair))
                    .thenComparingInt(pair -> Math.abs(pair.client() - pair.server()));
            guesses.stream().collect(Collectors.groupingBy(Pair::client)).values().stream()
                    .map(ofPort -> ofPort.stream().min(order).orElseThrow())
                    .forEach(pair -> rails.add(railOf(pair, isPortDead(pair, allWereTried))));
            return rails;
        }

        /** Two ports whose own counterparts are down do not make a rail. */
        private void takeCounterpartsOfUnusable() {
            for (int client = 0; client < ours.size(); client++) {
                for (int server = 0; server < theirs.size(); server++) {
                    Pair pair = new Pair(client, server);
                    if (ours.get(client).usable() != theirs.get(server).usable() && isKnown(pair)) {
                        take(pair);
                        if (ours.get(client).usable()) {
                            portsWithCounterpart.add(ours.get(client).name());
                        }
                    }
                }
            }
        }

        /** Where every peer has other PCI addresses, a turn may be too short to try everything on one of them. */
        private boolean isPortDead(Pair guess, boolean allWereTried) {
            String port = ours.get(guess.client()).name();
            return !portsWithCounterpart.contains(port)
                    && missesOfPort.getOrDefault(port, 0) >= MISSES_OF_DEAD_PORT * (allWereTried ? 1 : theirs.size());
        }

        private void take(Pair pair) {
            taken.client().add(pair.client());
            taken.server().add(pair.server());
        }

        private boolean isFree(Pair pair) {
            return !taken.client().contains(pair.client())
                    && !taken.server().contains(pair.server())
                    && endsOf(pair).stream().allMatch(end -> end.target() != null);
        }

        private boolean isKnown(Pair pair) {
            return areTwins(pair) || hasAnswered(wiringOf(pair));
        }

        private boolean areTwins(Pair pair) {
            PortTraits client = ours.get(pair.client());
            PortTraits server = theirs.get(pair.server());
            boolean sameName = client.name().equals(server.name());
            boolean sameCable = client.cable().equals(server.cable());
            return PortTraits.isSameModel(self.machine(), peer.machine())
                    && ((sameName && (sameCable || hasSameNames)) || (sameCable && hasSameCables));
        }

        private Wiring wiringOf(Pair pair) {
            PortTraits server = theirs.get(pair.server());
            return new Wiring(ours.get(pair.client()).name(), peer.machine(), server.name(), server.pciAddress());
        }

        private Both<Announcement.Entry> endsOf(Pair pair) {
            return new Both<>(self.ports().get(pair.client()), peer.ports().get(pair.server()));
        }

        private Rail railOf(Pair pair, boolean isPortDead) {
            return new Rail(endsOf(pair), wiringOf(pair), areTwins(pair), isPortDead);
        }
    }
}
