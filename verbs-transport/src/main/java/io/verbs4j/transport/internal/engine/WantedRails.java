package io.verbs4j.transport.internal.engine;

import io.verbs4j.internal.ports.PortPairing;
import io.verbs4j.transport.internal.wire.PortSets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * The rails that transfers of GPU memory have missed. Each port is paired with one of the peer's, but a GPU may need a NIC that has no
 * partner, or whose partner does not suit the GPU at the other end.
 */
final class WantedRails {
    private static final int MOST = 256;

    /** A rail from any of some own ports to any of some of the peer's. The sets are as {@link PortSets} has them. */
    record Wish(int ownPorts, int peerPorts) {
        boolean isMetBy(Rail rail) {
            return isMetBy(rail.port.index, rail.peerPort);
        }

        boolean isMetBy(int ownPort, int peerPort) {
            return PortSets.contains(ownPorts, ownPort) && PortSets.contains(peerPorts, peerPort);
        }
    }

    /** It only grows, so a rail that was wanted once comes back after a loss. */
    final List<Wish> all = new ArrayList<>(0);

    /** Returns whether the wish is new. */
    boolean add(int ownPorts, int peerPorts) {
        for (int index = 0; index < all.size(); index++) {
            if (all.get(index).ownPorts == ownPorts && all.get(index).peerPorts == peerPorts) {
                return false;
            }
        }
        return all.size() < MOST && all.add(new Wish(ownPorts, peerPorts));
    }

    /** Returns the test of whether a client's pair would meet a wish that none of these rails meets. */
    Predicate<PortPairing.Pair> missedBy(List<Rail> rails) {
        List<Wish> unmet = all.stream()
                .filter(wish ->
                        rails.stream().noneMatch(rail -> rail.isListed() && !rail.isLost() && wish.isMetBy(rail)))
                .toList();
        return pair -> unmet.stream().anyMatch(wish -> wish.isMetBy(pair.client(), pair.server()));
    }
}
