package io.verbs4j.perf.verify;

import io.verbs4j.perf.host.Linux;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** A port's error and retransmission counters. */
record Counters(Path port) {
    private static final Pattern ERROR_COUNTER = Pattern.compile(
            "_err|discard|drop|retr|seq|duplicate|timeout|nak|rnr|out_of|link_down|cnp|ecn|slow_restart");

    static Counters of(Path sys, Rail rail) {
        return new Counters(
                sys.resolve("class/infiniband").resolve(rail.device()).resolve("ports/" + rail.port()));
    }

    Map<String, Long> read() {
        Map<String, Long> values = new TreeMap<>();
        for (Path directory : List.of(port.resolve("counters"), port.resolve("hw_counters"))) {
            for (String name : Linux.list(directory)) {
                String text = ERROR_COUNTER.matcher(name).find() ? Linux.read(directory.resolve(name)) : "";
                if (text.matches("[0-9]{1,18}")) {
                    values.put(name, Long.parseLong(text));
                }
            }
        }
        return values;
    }

    /** Returns the growth of each counter that has grown. */
    Map<String, Long> movedSince(Map<String, Long> earlier) {
        Map<String, Long> moved = read();
        moved.replaceAll((name, value) -> value - earlier.getOrDefault(name, value));
        moved.values().removeIf(growth -> growth <= 0);
        return moved;
    }
}
