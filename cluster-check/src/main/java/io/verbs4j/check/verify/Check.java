package io.verbs4j.check.verify;

import io.verbs4j.tools.host.PortInfo;
import java.util.List;

/** The tests that are run on each rail, in order. */
public enum Check {
    PING("ping"),
    WRITTEN_DATA("written data"),
    READ_DATA("read data"),
    WRITE_BANDWIDTH("write bandwidth"),
    READ_BANDWIDTH("read bandwidth"),
    WRITE_LATENCY("write latency"),
    READ_LATENCY("read latency");

    private static final List<Check> ALL = List.of(values());

    final String label;

    Check(String label) {
        this.label = label;
    }

    /** Returns those that two ports can run. An EFA may have no reads. */
    static List<Check> between(Both<PortInfo> ports) {
        boolean hasReads = ports.client().hasReads() && ports.server().hasReads();
        return hasReads ? ALL : ALL.stream().filter(check -> !check.reads()).toList();
    }

    boolean reads() {
        return this == READ_DATA || this == READ_BANDWIDTH || this == READ_LATENCY;
    }

    /** Sends take the place of writes where a port has none. */
    String labelOn(Both<PortInfo> ports) {
        return ports.stream().allMatch(PortInfo::hasWrites)
                ? label
                : label.replace("written", "sent").replace("write", "send");
    }
}
