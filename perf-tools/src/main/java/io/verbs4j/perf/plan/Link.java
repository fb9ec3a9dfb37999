package io.verbs4j.perf.plan;

import io.verbs4j.Mtu;
import org.jspecify.annotations.Nullable;

/** The user's wishes for the RDMA link. Null leaves the choice to us. */
public record Link(
        @Nullable String device,
        @Nullable Integer port,
        @Nullable Integer gidIndex,
        @Nullable Mtu mtu,
        @Nullable Integer inline,
        @Nullable Integer outstandingReads) {}
