package io.verbs4j.transport.simulator;

import io.verbs4j.transport.internal.nic.RequestLimits;
import java.util.List;

/** What a simulated port is, and where it is cabled. */
record Card(int plane, int gbps, int lanes, List<Integer> partitions, int gpuDistance, RequestLimits limits) {
    static final long PATIENCE = 700 * World.MILLISECOND;

    static Card plain(int plane) {
        return new Card(
                plane, 400, 1, List.of(0xffff), 0, new RequestLimits(4096, 4096, 1 << 30, true, false, PATIENCE));
    }

    Card withGbps(int value) {
        return new Card(plane, value, lanes, partitions, gpuDistance, limits);
    }

    Card withLanes(int value) {
        return new Card(plane, gbps, value, partitions, gpuDistance, limits);
    }

    Card withPartitions(List<Integer> value) {
        return new Card(plane, gbps, lanes, value, gpuDistance, limits);
    }

    Card withGpuDistance(int value) {
        return new Card(plane, gbps, lanes, partitions, value, limits);
    }

    Card withLimits(RequestLimits value) {
        return new Card(plane, gbps, lanes, partitions, gpuDistance, value);
    }
}
