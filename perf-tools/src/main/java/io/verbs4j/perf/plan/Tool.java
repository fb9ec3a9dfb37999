package io.verbs4j.perf.plan;

import org.jspecify.annotations.Nullable;

/** The catalogue of tools, with perftest's defaults. */
public enum Tool {
    WRITE_BW("ib-write-bw", Verb.WRITE, true, 5000),
    READ_BW("ib-read-bw", Verb.READ, true, 1000),
    WRITE_LAT("ib-write-lat", Verb.WRITE, false, 1000),
    READ_LAT("ib-read-lat", Verb.READ, false, 1000);

    private final String command;
    private final Verb verb;
    private final boolean bandwidth;
    private final int defaultIterations;

    Tool(String command, Verb verb, boolean bandwidth, int defaultIterations) {
        this.command = command;
        this.verb = verb;
        this.bandwidth = bandwidth;
        this.defaultIterations = defaultIterations;
    }

    /** Accepts perftest's spelling, with underscores, too. */
    public static @Nullable Tool named(String name) {
        for (Tool tool : values()) {
            if (tool.command.equals(name.replace('_', '-'))) {
                return tool;
            }
        }
        return null;
    }

    public String command() {
        return command;
    }

    public String purpose() {
        return "Measures the " + (bandwidth ? "bandwidth" : "latency") + " of RDMA " + verb.plural() + ".";
    }

    public Verb verb() {
        return verb;
    }

    public boolean measuresBandwidth() {
        return bandwidth;
    }

    /** Whether both sides post, each answering the other, so that a sample is half a round trip. */
    public boolean pingPongs() {
        return this == WRITE_LAT;
    }

    public int defaultIterations() {
        return defaultIterations;
    }

    public int defaultSize() {
        return bandwidth ? 65536 : 2;
    }

    public int defaultDepth() {
        return bandwidth ? 128 : 1;
    }

    public int defaultInline() {
        return this == WRITE_LAT ? 220 : 0;
    }
}
