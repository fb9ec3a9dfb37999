package io.verbs4j.perf.host;

import io.verbs4j.Device;
import io.verbs4j.GidEntry;
import io.verbs4j.LinkLayer;
import io.verbs4j.Port;
import io.verbs4j.PortAttributes;
import io.verbs4j.PortState;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.support.ToolException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Opens the port that the user named, or else the first of the fastest that are active and usable. */
public final class PortChoice {
    /** A port, or a whole device that would not open. An empty fault means active. */
    private record Candidate(String device, int port, double gigabits, boolean addressable, String fault) {
        boolean active() {
            return fault.isEmpty();
        }

        boolean beats(Candidate other) {
            return addressable != other.addressable ? addressable : gigabits > other.gigabits;
        }

        String label() {
            return device + " port " + port + " (" + Math.round(gigabits) + " Gb/s)";
        }
    }

    private PortChoice() {}

    /** The caller closes the port's device. */
    public static Port open(@Nullable String device, @Nullable Integer portNumber) {
        List<String> names = device == null ? Device.names() : List.of(device);
        if (names.isEmpty()) {
            Device.openFirst().close(); // throws the reason why there is none
        }
        List<Candidate> candidates = survey(names, portNumber, device != null);
        Candidate best = null;
        for (Candidate candidate : candidates) {
            if (candidate.active() && (best == null || candidate.beats(best))) {
                best = candidate;
            }
        }
        if (best == null) {
            throw new ToolException(explain(candidates));
        }
        return Device.open(best.device()).port(best.port());
    }

    public static String label(Port port) {
        return examine(port).label();
    }

    private static List<Candidate> survey(List<String> names, @Nullable Integer wantedPort, boolean mustOpen) {
        List<Candidate> candidates = new ArrayList<>();
        for (String name : names) {
            try (Device device = Device.open(name)) {
                int ports = device.attributes().portCount();
                if (wantedPort != null && wantedPort > ports) {
                    candidates.add(new Candidate(
                            name, 0, 0, false, name + " has no port " + wantedPort + ", only " + ports + "."));
                }
                for (int number = 1; number <= ports; number++) {
                    if (wantedPort == null || wantedPort == number) {
                        candidates.add(examine(device.port(number)));
                    }
                }
            } catch (VerbsException failure) {
                if (mustOpen) {
                    throw failure;
                }
                candidates.add(new Candidate(name, 0, 0, false, String.valueOf(failure.getMessage())));
            }
        }
        return candidates;
    }

    /** Why a port carries no traffic, with the cure; empty if it is active. */
    public static String fault(String port, PortAttributes attributes) {
        if (attributes.state() == PortState.DOWN) {
            return port + " is down: check its cable and switch port"
                    + (attributes.linkLayer() == LinkLayer.ETHERNET ? ", and that its network interface is up." : ".");
        }
        return attributes.state() == PortState.ACTIVE
                ? ""
                : port + " has a link, but no subnet manager has configured it: start one, such as opensm.";
    }

    private static Candidate examine(Port port) {
        PortAttributes attributes = port.attributes();
        String fault = fault(port.toString(), attributes);
        boolean addressable = fault.isEmpty()
                && (!attributes.requiresGid()
                        || port.preferredGid().filter(GidEntry::usable).isPresent());
        return new Candidate(port.device().name(), port.number(), attributes.gigabitsPerSecond(), addressable, fault);
    }

    private static String explain(List<Candidate> refused) {
        List<String> sentences = new ArrayList<>();
        for (Candidate candidate : refused) {
            sentences.add(candidate.fault());
        }
        List<String> active = survey(Device.names(), null, false).stream()
                .filter(Candidate::active)
                .map(Candidate::label)
                .toList();
        sentences.add(
                active.isEmpty()
                        ? "No port on this machine is active."
                        : "Active ports, for -d and -i: " + String.join(", ", active) + ".");
        return String.join(" ", sentences);
    }
}
