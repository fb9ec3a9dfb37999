package io.verbs4j.perf.net;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How the two sides find each other. The side without a host listens.
 *
 * @param source the local address to listen on or to connect from
 * @param timeout the user's limit for each step and each stall
 * @param memoryLimit the most bytes that a client may make a server that keeps serving allocate
 */
public record ConnectionPlan(
        @Nullable String host,
        int port,
        Carrier carrier,
        @Nullable String source,
        boolean prefersIpv6,
        @Nullable Duration timeout,
        boolean keepsServing,
        long memoryLimit) {
    /** What rdma_cm connects: nothing, the control connection (-z), or that and the test's queue pairs (-R). */
    public enum Carrier {
        TCP,
        CM_CONTROL,
        CM_ALL
    }

    public static ConnectionPlan overTcp(@Nullable String host, int port) {
        return new ConnectionPlan(host, port, Carrier.TCP, null, false, null, false, 0);
    }

    /** The default is long enough for a peer to pin many gigabytes. */
    public Duration stepTimeout() {
        return timeout == null ? Duration.ofMinutes(2) : timeout;
    }
}
