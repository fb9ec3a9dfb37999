package io.verbs4j.transport.simulator;

import io.verbs4j.internal.ports.PortAddress;
import io.verbs4j.transport.internal.nic.RequestLimits;
import java.util.List;

/** What a simulated port is, and where it is cabled. */
record Card(
        int plane,
        int gbps,
        int lanes,
        List<Integer> partitions,
        int gpuDistance,
        RequestLimits limits,
        List<PortAddress> gids,
        String pciAddress) {
    static final long PATIENCE = 700 * World.MILLISECOND;

    /** No packet from the GID with this index gets through. */
    static final int DEAD_GID = 3;

    static Card plain(int plane) {
        return new Card(
                plane,
                400,
                1,
                List.of(0xffff),
                0,
                new RequestLimits(4096, 4096, 1 << 30, true, false, PATIENCE),
                List.of(),
                "");
    }

    Card withGbps(int value) {
        return new Card(plane, value, lanes, partitions, gpuDistance, limits, gids, pciAddress);
    }

    Card withLanes(int value) {
        return new Card(plane, gbps, value, partitions, gpuDistance, limits, gids, pciAddress);
    }

    Card withPartitions(List<Integer> value) {
        return new Card(plane, gbps, lanes, value, gpuDistance, limits, gids, pciAddress);
    }

    Card withGpuDistance(int value) {
        return new Card(plane, gbps, lanes, partitions, value, limits, gids, pciAddress);
    }

    Card withLimits(RequestLimits value) {
        return new Card(plane, gbps, lanes, partitions, gpuDistance, value, gids, pciAddress);
    }

    Card withGids(List<PortAddress> value) {
        return new Card(plane, gbps, lanes, partitions, gpuDistance, limits, value, pciAddress);
    }

    Card withPciAddress(String value) {
        return new Card(plane, gbps, lanes, partitions, gpuDistance, limits, gids, value);
    }
}
