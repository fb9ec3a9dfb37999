package io.verbs4j.transport.internal.nic;

import java.util.List;

/**
 * How the ports are chosen and used.
 *
 * @param devices the devices to use, in this order; empty for all, the fastest first
 * @param ackTimeout the exponent of {@link io.verbs4j.QpOptions#ackTimeout(int)}
 */
public record VerbsSettings(List<String> devices, int trafficClass, int serviceLevel, int ackTimeout) {}
