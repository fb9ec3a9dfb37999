package io.verbs4j.transport.internal.nic;

import java.util.List;
import java.util.OptionalInt;

/**
 * How the ports are chosen and used.
 *
 * @param devices the devices to use, in this order; empty for all, the fastest first
 * @param partitionKey the only partition to use
 * @param gidIndex the only GID to use on each port
 * @param ackTimeout the exponent of {@link io.verbs4j.QpOptions#ackTimeout(int)}
 */
public record VerbsSettings(
        List<String> devices,
        OptionalInt partitionKey,
        OptionalInt gidIndex,
        int trafficClass,
        int serviceLevel,
        int ackTimeout) {}
