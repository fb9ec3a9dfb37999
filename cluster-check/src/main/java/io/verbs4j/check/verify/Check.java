package io.verbs4j.check.verify;

import io.verbs4j.tools.host.PortInfo;
import java.util.List;

/** The tests that are run on each rail, in order. */
public enum Check {
    PING("ping"),
    WRITTEN_DATA("written data", "sent data"),
    READ_DATA("read data"),
    WRITE_BANDWIDTH("write bandwidth", "send bandwidth"),
    READ_BANDWIDTH("read bandwidth"),
    WRITE_LATENCY("write latency", "send latency"),
    READ_LATENCY("read latency");

    private static final List<Check> ALL = List.of(values());

    final String label;

    private final String labelWithSends;

    Check(String label) {
        this(label, label);
    }

    Check(String label, String labelWithSends) {
        this.label = label;
        this.labelWithSends = labelWithSends;
    }

    /** Returns those that two ports can run. An EFA may have no reads. */
    static List<Check> between(Both<PortInfo> ports) {
        boolean hasReads = ports.client().hasReads() && ports.server().hasReads();
        return hasReads ? ALL : ALL.stream().filter(check -> !check.reads()).toList();
    }

    boolean reads() {
        return this == READ_DATA || this == READ_BANDWIDTH || this == READ_LATENCY;
    }

    /** Returns whether sends take the place of writes, which an EFA may lack. */
    static boolean usesSends(Both<PortInfo> ports) {
        return !ports.stream().allMatch(PortInfo::hasWrites);
    }

    String labelOn(Both<PortInfo> ports) {
        return usesSends(ports) ? labelWithSends : label;
    }
}
