package io.verbs4j.check.monitor;

import io.verbs4j.check.checks.MonitorState;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.Documents;
import io.verbs4j.tools.support.OutputFile;
import io.verbs4j.tools.support.ToolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Keeps the {@link MonitorState} up to date, and in its file. Thread-safe. */
final class PortMemory {
    /** Devices may come and go under new names. */
    private static final int MAX_PORTS = 1024;

    private final Path directory;
    private final RateLimitedLog failures;
    private final Map<List<Object>, MonitorState.Port> ports = new LinkedHashMap<>();
    private final Object storing = new Object();

    PortMemory(Path directory, Diagnostics diagnostics) {
        this.directory = directory;
        failures = new RateLimitedLog(diagnostics);
        if (!Files.isDirectory(directory)) {
            diagnostics.note(
                    "Flaps and resets are not remembered across a restart, since " + directory + " does not exist.");
        }
        try {
            MonitorState.read(directory).ports().forEach(port -> ports.put(List.of(port.device(), port.port()), port));
        } catch (ToolException unreadable) {
            diagnostics.warn("Earlier flaps and resets are forgotten, since " + MonitorState.fileIn(directory)
                    + " cannot be read.");
        }
    }

    synchronized List<MonitorState.Port> all() {
        return List.copyOf(ports.values());
    }

    /** Forgets the ports that are no longer to be watched. */
    synchronized void forgetIf(Predicate<MonitorState.Port> isUnwanted) {
        ports.values().removeIf(isUnwanted);
    }

    void update(PortInfo port, UnaryOperator<MonitorState.Port> change) {
        if (apply(port, change) && Files.isDirectory(directory)) {
            // A slow disk must not hold up a scrape.
            synchronized (storing) {
                try {
                    new OutputFile(MonitorState.fileIn(directory))
                            .replace(Documents.pretty(new MonitorState(Documents.VERSION, all())));
                } catch (ToolException unwritable) {
                    failures.warn("Flaps and resets are not remembered across a restart. " + unwritable.getMessage());
                }
            }
        }
    }

    /** Returns whether anything has changed. */
    private synchronized boolean apply(PortInfo port, UnaryOperator<MonitorState.Port> change) {
        List<Object> key = List.of(port.device(), port.port());
        MonitorState.Port before = ports.get(key);
        if (before == null && ports.size() >= MAX_PORTS) {
            return false;
        }
        MonitorState.Port after = change.apply(
                before != null
                        ? before
                        : new MonitorState.Port(port.device(), port.port(), 0, List.of(), List.of(), List.of()));
        ports.put(key, after);
        return !after.equals(before);
    }
}
