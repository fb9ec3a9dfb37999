package io.verbs4j.transport.internal.wire;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/**
 * Chooses which of the client's ports to try with which of the server's. No port is in two rails. The likeliest pairs come
 * first: those whose addresses share the longest prefix, and then those at the same place in their hosts' lists.
 */
public final class PortPairing {
    /** Two ports, by their places in the two lists. */
    public record Pair(int client, int server) {}

    private final List<Pair> untried = new ArrayList<>();

    /** It leaves out the pairs that are known not to work. */
    public PortPairing(List<Hello.PortOffer> client, List<Hello.PortOffer> server, Set<Pair> unreachable) {
        for (int ours = 0; ours < client.size(); ours++) {
            for (int theirs = 0; theirs < server.size(); theirs++) {
                if (client.get(ours).network().equals(server.get(theirs).network())) {
                    untried.add(new Pair(ours, theirs));
                }
            }
        }
        untried.removeAll(unreachable);
        untried.sort(
                Comparator.comparingInt((Pair pair) -> -commonBytes(client.get(pair.client), server.get(pair.server)))
                        .thenComparingInt(pair -> Math.floorMod(pair.server - pair.client, server.size())));
    }

    /** The last byte is left out: it tells hosts apart, not networks. */
    private static int commonBytes(Hello.PortOffer one, Hello.PortOffer other) {
        int mismatch =
                Arrays.mismatch(one.address().toCharArray(), other.address().toCharArray());
        return Math.min(
                        mismatch < 0 ? one.address().length() : mismatch,
                        Math.max(0, one.address().length() - 2))
                / 2;
    }

    /** Returns the pairs to try next, all at once and in the order of the client's ports. It is empty if none is left. */
    public List<Pair> nextRound() {
        List<Pair> round = new ArrayList<>();
        for (Pair pair : untried) {
            if (round.stream().noneMatch(chosen -> shareAPort(chosen, pair))) {
                round.add(pair);
            }
        }
        untried.removeAll(round);
        round.sort(Comparator.comparingInt(Pair::client));
        return round;
    }

    /** Records that a pair has become a rail. */
    public void confirm(Pair rail) {
        untried.removeIf(pair -> shareAPort(pair, rail));
    }

    private static boolean shareAPort(Pair one, Pair other) {
        return one.client == other.client || one.server == other.server;
    }
}
