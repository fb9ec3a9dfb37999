package io.verbs4j.check.monitor;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.LongSupplier;

/** Remembers which of this host's ports have been answered by which ports of its peers, and which have not. Thread-safe. */
final class RailMemory {
    private static final int MAX_REMEMBERED = 4096;

    /** An unlikely pair is tried again after this time, since it may have been tried on a dead peer. */
    private static final Duration REST = Duration.ofMinutes(10);

    /** A pair of ports. It names no host, so what one peer has shown holds for every peer of its kind. */
    record Wiring(String ours, String theirMachine, String theirs, String theirPciAddress) {
        String theirKind() {
            return (theirMachine + " " + theirs).strip();
        }
    }

    /** An answer, or a miss with its serial number and its time. */
    private record Outcome(long miss, long nanos) {
        static final Outcome ANSWERED = new Outcome(-1, 0);
        static final Outcome UNTRIED = new Outcome(0, 0);
    }

    private final LongSupplier nanoClock;

    /** The latest comes last. */
    private final SequencedMap<Wiring, Outcome> outcomes = new LinkedHashMap<>();

    /** How many guesses of each of this host's ports have gone unanswered since every peer was met. */
    private final Map<String, Integer> missesOfPort = new HashMap<>();

    private final Set<String> portsWithCounterpart = new HashSet<>();
    private final Set<String> portsOnFlatFabric = new HashSet<>();
    private final Set<String> portsLeftOver = new HashSet<>();

    /** For each group whose peers have all had their turn, whether all of them were reached. */
    private final Map<Integer, Boolean> groupsThatMetAll = new HashMap<>();

    /** The kinds of port that have answered each of this host's, also before the monitor's start. */
    private final Map<String, List<String>> recalled = new HashMap<>();

    private long misses;

    RailMemory(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
    }

    synchronized void noteAnswer(Wiring wiring) {
        noteCounterpart(wiring.ours);
        remember(wiring, Outcome.ANSWERED);
    }

    /** A pair that has once answered stays known. */
    synchronized void noteMiss(Wiring wiring) {
        if (!hasAnswered(wiring)) {
            missesOfPort.merge(wiring.ours, groupsThatMetAll.size() == PeerGroup.COUNT ? 1 : 0, Integer::sum);
            remember(wiring, new Outcome(++misses, nanoClock.getAsLong()));
        }
    }

    private void remember(Wiring wiring, Outcome outcome) {
        outcomes.putLast(wiring, outcome);
        if (outcomes.size() > MAX_REMEMBERED) {
            outcomes.pollFirstEntry();
        }
    }

    /** Notes that some peer has answered the port, or that its counterpart on some peer is down. */
    synchronized void noteCounterpart(String port) {
        portsWithCounterpart.add(port);
    }

    /** Notes that the port is on a fabric which joins several ports of one host. */
    synchronized void noteFlatFabric(String port) {
        portsOnFlatFabric.add(port);
    }

    /** Notes that some peer has no free port for it. */
    synchronized void noteLeftOver(String port) {
        portsLeftOver.add(port);
    }

    /** Notes that each peer of a group has been probed, or has failed to be. */
    synchronized void noteAllMet(int group, boolean allWereReached) {
        groupsThatMetAll.put(group, allWereReached);
    }

    /** The cabling may have been changed on purpose. */
    synchronized void forget() {
        List.of(outcomes, missesOfPort, recalled).forEach(Map::clear);
        List.of(portsWithCounterpart, portsOnFlatFabric, portsLeftOver).forEach(Set::clear);
    }

    /** Returns the kinds of port that have answered it since the monitor's start. */
    synchronized List<String> answerersOf(String port) {
        return outcomes.keySet().stream()
                .filter(wiring -> wiring.ours.equals(port) && hasAnswered(wiring))
                .map(Wiring::theirKind)
                .toList();
    }

    synchronized void recall(String port, List<String> answerers) {
        recalled.put(port, answerers);
    }

    synchronized List<String> recalledOf(String port) {
        return recalled.getOrDefault(port, List.of());
    }

    synchronized boolean hasReachedAllPeers() {
        return !groupsThatMetAll.containsValue(false);
    }

    synchronized boolean isLeftOver(String port) {
        return portsLeftOver.contains(port);
    }

    synchronized boolean hasCounterpart(String port) {
        return portsWithCounterpart.contains(port);
    }

    synchronized boolean isOnFlatFabric(String port) {
        return portsOnFlatFabric.contains(port);
    }

    synchronized int missesOf(String port) {
        return missesOfPort.getOrDefault(port, 0);
    }

    /** Returns a number that is greater for a later miss. It is 0 for a pair that is untried, and negative for one that has answered. */
    synchronized long lastMiss(Wiring wiring) {
        return outcomes.getOrDefault(wiring, Outcome.UNTRIED).miss;
    }

    boolean hasAnswered(Wiring wiring) {
        return lastMiss(wiring) < 0;
    }

    /** Returns whether a pair is untried, or has rested since its last miss. */
    synchronized boolean isDue(Wiring wiring) {
        Outcome outcome = outcomes.get(wiring);
        return outcome == null || (outcome.miss > 0 && nanoClock.getAsLong() - outcome.nanos > REST.toNanos());
    }
}
