package io.verbs4j.perf.plan;

import io.verbs4j.Mtu;
import org.jspecify.annotations.Nullable;

/** The user's wishes for the RDMA link. Null leaves the choice to us. */
public record Link(
        @Nullable String device,
        @Nullable Integer port,
        @Nullable Integer gidIndex,
        boolean ipv6Gid,
        @Nullable Mtu mtu,
        @Nullable Integer inline,
        @Nullable Integer outstandingReads,
        Tuning tuning) {
    /** What goes to the device as given. */
    public record Tuning(
            int ackTimeout,
            int retryCount,
            int serviceLevel,
            int trafficClass,
            int flowLabel,
            int partitionKeyIndex,
            @Nullable Integer typeOfService) {}

    public Link on(String device, int port) {
        return new Link(device, port, gidIndex, ipv6Gid, mtu, inline, outstandingReads, tuning);
    }
}
