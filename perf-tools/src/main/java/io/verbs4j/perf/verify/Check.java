package io.verbs4j.perf.verify;

import io.verbs4j.perf.plan.Tool;
import java.util.List;
import java.util.Locale;

/** What is run on each rail, in order, as one of the tools. */
public enum Check {
    PING("ping", Tool.SEND_LAT, "-n 5"),
    WRITTEN_DATA("written data", Tool.WRITE_BW, "-n 5 -s 256K -b --data_validation"),
    READ_DATA("read data", Tool.READ_BW, "-n 5 -s 256K -b --data_validation"),
    WRITE_GBPS("write bandwidth", Tool.WRITE_BW, "-q 2 -f 0"),
    READ_GBPS("read bandwidth", Tool.READ_BW, "-q 2 -f 0"),
    WRITE_USEC("write latency", Tool.WRITE_LAT, "-n 200"),
    READ_USEC("read latency", Tool.READ_LAT, "-n 200");

    /** The ones that give a figure. */
    public static final List<Check> MEASURED = List.of(WRITE_GBPS, READ_GBPS, WRITE_USEC, READ_USEC);

    final String label;
    final Tool tool;
    final String options;

    Check(String label, Tool tool, String options) {
        this.label = label;
        this.tool = tool;
        this.options = options;
    }

    boolean isBandwidth() {
        return this == WRITE_GBPS || this == READ_GBPS;
    }

    /** The name of its figure in JSON. */
    public String key() {
        return name().toLowerCase(Locale.ROOT);
    }
}
