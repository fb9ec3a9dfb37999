package io.verbs4j.perf.stored;

import io.verbs4j.perf.export.CheckSummary.DeviceFigures;
import io.verbs4j.perf.host.PortInfo;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a run shows of one port. The files of {@code fabric} name only devices, so there a device's ports count as one. */
public final class PortResult {
    /** From best to worst. */
    public enum State {
        PASSED("passed"),
        /** The command moves no data between hosts. */
        ACTIVE("active"),
        UNTESTED("untested"),
        /** Its tests failed, but the switches or the whole rail are blamed, and it is not. */
        NETWORK("hit by a fault of the network"),
        /** It carries data, but has errors or failed another check. */
        FAULTY("faulty"),
        SLOW("slow"),
        DEAD("dead");

        public final String label;

        State(String label) {
            this.label = label;
        }

        /** Returns what a failed check, or the cause of a suspect's fault, makes of a port. */
        static State ofCause(String cause) {
            return switch (cause) {
                case "slow", "link rate", "PCIe", "bond", "write bandwidth", "read bandwidth" -> SLOW;
                case "unreachable", "ping", "port", "driver", "start" -> DEAD;
                default -> FAULTY;
            };
        }

        public boolean isBad() {
            return compareTo(UNTESTED) > 0;
        }
    }

    /** A test that failed, with this port's figures in it. */
    public record Failure(PortResult partner, DeviceFigures figures) {}

    public final String host;
    public final String device;
    final Map<String, Long> growth = new TreeMap<>();

    @Nullable
    PortInfo info;

    String rail = "";
    State state = State.UNTESTED;
    DeviceFigures best;

    @Nullable
    Failure failure;

    PortResult(String host, String device, @Nullable PortInfo info) {
        this.host = host;
        this.device = device;
        this.info = info;
        best = new DeviceFigures(host, device, 0, 0, 0, 0);
    }

    void worsenTo(State other) {
        state = other.compareTo(state) > 0 ? other : state;
    }

    /** Returns whether a finding's text starts with this port's name. */
    boolean isSubjectOf(String text) {
        return info != null && (text.startsWith(info.name() + " ") || text.startsWith(info.name() + ":"));
    }

    /** Returns the device's name, with the port's number unless that is 1. */
    public String name() {
        return info == null || info.port() == 1 ? device : info.name();
    }

    /** Returns nothing if the file has no inventory, or the port was missing from it. */
    public Optional<PortInfo> info() {
        return Optional.ofNullable(info);
    }

    /** Returns an empty text if the port is on no known rail. */
    public String rail() {
        return rail;
    }

    public State state() {
        return state;
    }

    /** Returns the best of each figure, since a poor one may be the partner's fault. */
    public DeviceFigures best() {
        return best;
    }

    /** Returns the figures of its failed test, or its best ones if none failed. */
    public DeviceFigures failedOrBest() {
        return failure == null ? best : failure.figures();
    }

    public Optional<Failure> failure() {
        return Optional.ofNullable(failure);
    }

    /** Returns how its counters grew during the tests. */
    public Map<String, Long> growth() {
        return growth;
    }
}
