package io.verbs4j.perf.fabric;

import io.verbs4j.perf.support.Phrases;
import io.verbs4j.perf.verify.Both;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Collects warnings, and merges those that many hosts or many tests have in common. */
final class Warnings {
    /** Beyond so many different warnings, the rest are merged into one. */
    private static final int MAX_KINDS = 2000;

    private static final Pattern FIGURE = Pattern.compile("(?<![\\w.:/#])[0-9]+(\\.[0-9]+)?(?=%| usec| ms| period)");

    private record Entry(String text, boolean isExample, BitSet hosts) {}

    private final List<String> names;
    private final Map<String, Entry> entries = new LinkedHashMap<>();

    Warnings(List<String> names) {
        this.names = names;
    }

    /** Adds a text that does not name its host. Texts that differ only in a measured figure count as one. */
    void add(int host, String text) {
        entryOf(FIGURE.matcher(text).replaceAll(""), text, false).hosts.set(host);
    }

    /** Adds one case of a kind of warning. Only the first case's text is kept. */
    void addExample(String kind, Both<Integer> hosts, String text) {
        hosts.stream().forEach(entryOf(kind, text, true).hosts::set);
    }

    private Entry entryOf(String kind, String text, boolean isExample) {
        boolean full = entries.size() >= MAX_KINDS && !entries.containsKey(kind);
        return entries.computeIfAbsent(full ? "" : kind, _ -> new Entry(text, isExample || full, new BitSet()));
    }

    List<FabricVerdict.Remark> remarks() {
        return entries.values().stream()
                .map(entry -> {
                    List<Integer> ranks = entry.hosts.stream().boxed().toList();
                    String where = ranks.size() == names.size() && ranks.size() > 2
                            ? "every host"
                            : Phrases.list(ranks.stream().map(names::get).toList());
                    return new FabricVerdict.Remark(
                            ranks,
                            "On " + where + (entry.isExample && ranks.size() > 2 ? ", for example: " : ": ")
                                    + entry.text);
                })
                .toList();
    }
}
