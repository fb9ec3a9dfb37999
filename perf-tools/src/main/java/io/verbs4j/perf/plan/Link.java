package io.verbs4j.perf.plan;

import io.verbs4j.Mtu;
import org.jspecify.annotations.Nullable;

/** The options for the RDMA link. A null component is chosen once the port is open. */
public record Link(
        @Nullable String device,
        @Nullable Integer port,
        @Nullable Integer gidIndex,
        boolean ipv6Gid,
        @Nullable Mtu mtu,
        @Nullable Integer inline,
        @Nullable Integer outstandingReads,
        Tuning tuning) {
    /** The queue pair's attributes that are passed to the device unchanged. */
    public record Tuning(
            int ackTimeout,
            int retryCount,
            int serviceLevel,
            int trafficClass,
            int flowLabel,
            int partitionKeyIndex,
            @Nullable Integer typeOfService) {
        /** perftest's defaults. */
        public static final Tuning DEFAULT = new Tuning(14, 7, 0, 0, 0, 0, null);
    }

    public Link on(String device, int port) {
        return new Link(device, port, gidIndex, ipv6Gid, mtu, inline, outstandingReads, tuning);
    }
}
