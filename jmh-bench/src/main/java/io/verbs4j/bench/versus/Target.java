package io.verbs4j.bench.versus;

import io.verbs4j.bench.support.BenchException;
import io.verbs4j.bench.support.Built;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The device that the contenders run on.
 *
 * @param gidIndex the GID to use, or -1 for LIDs
 * @param rig whether it is the mlx5 rig's, where a rate is the host's alone, without the model of the NIC
 * @param software whether it is emulated in the kernel, and so a thousand times slower than a NIC
 * @param srd whether it is an EFA
 */
record Target(String device, int gidIndex, boolean rig, boolean software, boolean srd) {
    private static final Pattern HOST_COST = Pattern.compile("shim: host ([0-9.]+) ns");
    private static final int SOFTWARE_MESSAGES = 1600;

    /** How many messages a run sends, given how many it would on a NIC. */
    int messages(int onHardware) {
        return software ? SOFTWARE_MESSAGES : onHardware;
    }

    /** On the rig, the NIC runs on the caller's core at each empty poll, and may add a flush to each doorbell. */
    Map<String, String> environment(boolean flush, boolean movesBytes) {
        if (!rig) {
            return Map.of();
        }
        return Map.of(
                "LD_PRELOAD",
                System.getenv("LD_PRELOAD") + ":" + Built.rigShim(),
                "MLX5RIG_THREAD",
                "0",
                "MLX5RIG_MODE",
                movesBytes ? "move" : "sink",
                "WC",
                flush ? "1" : "0");
    }

    /** Returns the start of the command line of a contender in Java. */
    List<String> java() {
        return rig ? List.of(Contender.JAVA, "-javaagent:" + Built.benchmarksJar()) : List.of(Contender.JAVA);
    }

    /** Returns millions of messages a second: what the rig's shim printed, or else the contender's own figure. */
    double rate(String printed, double ownFigure) {
        return rig ? hostRate(printed) : ownFigure;
    }

    /** Returns the millions of messages a second that the rig's shim printed. */
    static double hostRate(String printed) {
        Matcher cost = HOST_COST.matcher(printed);
        if (!cost.find()) {
            throw new BenchException("The rig's shim measured nothing. Run this through scripts/bench.\n" + printed);
        }
        return 1000 / Double.parseDouble(cost.group(1));
    }

    String describe() {
        return rig
                ? "the " + (srd ? "EFA" : "mlx5") + " rig (the host's cost, not a NIC's throughput)"
                : device + ", looped back";
    }
}
