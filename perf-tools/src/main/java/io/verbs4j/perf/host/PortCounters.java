package io.verbs4j.perf.host;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * A port's counters of errors, retransmissions and congestion.
 *
 * @param port the port's directory in sysfs
 */
public record PortCounters(Path port) {
    /** Each driver has its own names in {@code hw_counters}, so counters are chosen by parts of their names. */
    private static final Pattern TROUBLE = Pattern.compile(
            "_err|discard|drop|retr|seq|duplicate|timeout|nak|rnr|out_of|link_down|cnp|ecn|slow_restart");

    /** Finds the counters of a port, given where sysfs is mounted. */
    public static PortCounters of(Path sys, String device, int port) {
        return new PortCounters(Linux.rdmaDevices(sys).resolve(device).resolve("ports/" + port));
    }

    /** Returns the present values, sorted by name. */
    public Map<String, Long> read() {
        Map<String, Long> values = new TreeMap<>();
        for (Path directory : List.of(port.resolve("counters"), port.resolve("hw_counters"))) {
            for (String name : Linux.list(directory)) {
                if (TROUBLE.matcher(name).find()) {
                    Linux.readNumber(directory.resolve(name)).ifPresent(value -> values.put(name, value));
                }
            }
        }
        return values;
    }

    /** Returns the counters that have grown since an earlier {@link #read()}, each with its increase. */
    public Map<String, Long> movedSince(Map<String, Long> earlier) {
        Map<String, Long> moved = read();
        moved.replaceAll((name, value) -> value - earlier.getOrDefault(name, value));
        moved.values().removeIf(increase -> increase <= 0);
        return moved;
    }
}
