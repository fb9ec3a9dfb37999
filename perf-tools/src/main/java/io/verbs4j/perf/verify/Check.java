package io.verbs4j.perf.verify;

import io.verbs4j.perf.plan.Tool;

/** The tests that are run on each rail, in order. */
enum Check {
    PING("ping", Tool.SEND_LAT, Kind.REACHABILITY),
    WRITTEN_DATA("written data", Tool.WRITE_BW, Kind.DATA),
    READ_DATA("read data", Tool.READ_BW, Kind.DATA),
    WRITE_BANDWIDTH("write bandwidth", Tool.WRITE_BW, Kind.BANDWIDTH),
    READ_BANDWIDTH("read bandwidth", Tool.READ_BW, Kind.BANDWIDTH),
    WRITE_LATENCY("write latency", Tool.WRITE_LAT, Kind.LATENCY),
    READ_LATENCY("read latency", Tool.READ_LAT, Kind.LATENCY);

    /** What a check finds out. */
    enum Kind {
        REACHABILITY,
        DATA,
        BANDWIDTH,
        LATENCY
    }

    final String label;
    final Tool tool;
    final Kind kind;

    Check(String label, Tool tool, Kind kind) {
        this.label = label;
        this.tool = tool;
        this.kind = kind;
    }
}
