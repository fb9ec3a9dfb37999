package io.verbs4j.check.monitor;

import io.verbs4j.check.verify.Both;
import io.verbs4j.check.verify.RailPairing;
import io.verbs4j.internal.ports.PortTraits;
import io.verbs4j.tools.host.PortInfo;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Pairs this host's ports with a peer's. On another kind of host, only their order may tell which belong together, and a port that is down or
 * missing shifts that order. So this remembers the pairs that have answered, and says which of the others are guesses. Thread-safe.
 */
final class Rails {
    private static final int MAX_REMEMBERED = 4096;

    /** A pair of ports. It names no host, so what one peer has shown holds for every peer of its kind. */
    private record Wiring(String ours, String theirs, String theirPciAddress) {
        static Wiring of(PortTraits ours, PortTraits theirs) {
            return new Wiring(ours.name(), theirs.name(), theirs.pciAddress());
        }
    }

    private final Set<Wiring> answered = ConcurrentHashMap.newKeySet();

    /** One of this host's ports, as the client, and one of a peer's. */
    final class Rail {
        final Both<Announcement.Entry> ends;
        private final Wiring wiring;
        private volatile boolean isSure;

        private Rail(Both<Announcement.Entry> ends, Wiring wiring, boolean isSure) {
            this.ends = ends;
            this.wiring = wiring;
            this.isSure = isSure;
        }

        /** Returns whether only a doubtful order pairs these ports, and they have never answered each other. */
        boolean isGuess() {
            return !isSure && !answered.contains(wiring);
        }

        void noteAnswer() {
            isSure = true;
            if (answered.size() < MAX_REMEMBERED) {
                answered.add(wiring);
            }
        }
    }

    /** Two ports whose own counterparts are down do not make a rail. */
    List<Rail> between(Announcement self, Announcement peer) {
        List<PortTraits> ours = PortInfo.traitsOf(self.infos());
        List<PortTraits> theirs = PortInfo.traitsOf(peer.infos());
        List<Integer> theirUsable = usable(theirs);
        Set<Both<Integer>> reached = new HashSet<>();
        for (int client : usable(ours)) {
            for (int server : theirUsable) {
                if (answered.contains(Wiring.of(ours.get(client), theirs.get(server)))) {
                    reached.add(new Both<>(client, server));
                }
            }
        }
        boolean orderIsReliable = ours.size() == theirs.size()
                && Stream.concat(ours.stream(), theirs.stream()).allMatch(PortTraits::usable);
        return new RailPairing(new Both<>(self.infos(), peer.infos()))
                .best(reached).stream()
                        .filter(pair -> !hasUnusable(theirs, ours.get(pair.client()))
                                && !hasUnusable(ours, theirs.get(pair.server())))
                        .map(pair -> {
                            PortTraits client = ours.get(pair.client());
                            PortTraits server = theirs.get(pair.server());
                            return new Rail(
                                    new Both<>(
                                            self.ports().get(pair.client()),
                                            peer.ports().get(pair.server())),
                                    Wiring.of(client, server),
                                    orderIsReliable
                                            || client.name().equals(server.name())
                                            || client.cable().equals(server.cable()));
                        })
                        .toList();
    }

    private static List<Integer> usable(List<PortTraits> ports) {
        return IntStream.range(0, ports.size())
                .filter(index -> ports.get(index).usable())
                .boxed()
                .toList();
    }

    private static boolean hasUnusable(List<PortTraits> ports, PortTraits namesake) {
        return ports.stream().anyMatch(port -> port.name().equals(namesake.name()) && !port.usable());
    }
}
