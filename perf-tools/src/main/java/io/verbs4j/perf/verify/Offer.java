package io.verbs4j.perf.verify;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.net.PeerException;
import java.util.Map;

/**
 * What a host tells its peer before a test.
 *
 * @param gidIndex the value of -x, or -1
 * @param cores how many cores the process may use
 * @param lockableMebibytes how much memory the process may pin
 * @param gpus the GPU whose memory each device uses, or nothing for host memory
 */
public record Offer(
        Inventory inventory,
        Criteria criteria,
        Traffic traffic,
        int gidIndex,
        int cores,
        int lockableMebibytes,
        Map<String, Integer> gpus) {
    /** A thread that keeps a rail loaded sleeps most of the time, since the NIC has milliseconds of work queued. */
    private static final int RAILS_PER_CORE = 4;

    /** Refuses an offer that the tools would never make. */
    public Offer checked() {
        if (!traffic.isValid() || !Inventory.arePossible(inventory.ports())) {
            throw PeerException.garbled();
        }
        return this;
    }

    int railsThatCoresAllow() {
        return Math.max(1, Math.min(cores, Inventory.MAX_PORTS) * RAILS_PER_CORE);
    }

    int railsThatMemoryAllows(long bytesPerRail) {
        return Math.clamp(((long) lockableMebibytes << 20) / bytesPerRail, 1, Inventory.MAX_PORTS);
    }
}
