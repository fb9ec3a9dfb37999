package io.verbs4j.tools.host;

import io.verbs4j.Device;
import io.verbs4j.DeviceAttributes;
import io.verbs4j.GidEntry;
import io.verbs4j.LinkLayer;
import io.verbs4j.Port;
import io.verbs4j.PortAttributes;
import io.verbs4j.PortState;
import io.verbs4j.VerbsException;
import io.verbs4j.tools.support.ToolException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the port that a tool runs on. Among the active ports that -d and -i allow, it prefers one that a peer can
 * address, then the fastest, then the first in libibverbs' order.
 */
public final class PortChoice {
    private record Candidate(
            String device, int number, DeviceAttributes card, PortAttributes attributes, boolean addressable) {
        boolean isBetterThan(Candidate other) {
            return addressable != other.addressable
                    ? addressable
                    : attributes.gigabitsPerSecond() > other.attributes.gigabitsPerSecond();
        }

        String name() {
            return device + " port " + number;
        }

        String label() {
            return name() + " (" + Math.round(attributes.gigabitsPerSecond()) + " Gb/s)";
        }
    }

    /** The ports that can be chosen, and the reason for each port or device that cannot. */
    private record Candidates(List<Candidate> active, List<String> rejections) {}

    private PortChoice() {}

    /** Opens the best port. Null allows any device, or any port number. The caller closes the port's device. */
    public static Port open(@Nullable String device, @Nullable Integer portNumber) {
        return open(device, portNumber, _ -> true);
    }

    /** The same, but it takes an unsuitable device only if there is no other. */
    public static Port open(
            @Nullable String device, @Nullable Integer portNumber, Predicate<DeviceAttributes> suitable) {
        List<String> names = device == null ? Device.names() : List.of(device);
        if (names.isEmpty()) {
            Device.openFirst().close(); // This throws an exception that says why there is no device.
        }
        Candidates candidates = survey(names, portNumber, device != null);
        if (candidates.active().isEmpty()) {
            throw new ToolException(explain(candidates.rejections()));
        }
        Candidate best = candidates.active().getFirst();
        for (Candidate port : candidates.active()) {
            if (suitable.test(port.card) == suitable.test(best.card)
                    ? port.isBetterThan(best)
                    : suitable.test(port.card)) {
                best = port;
            }
        }
        return Device.open(best.device()).port(best.number());
    }

    /** Returns the name of a port with its rate, such as "mlx5_0 port 1 (400 Gb/s)". */
    public static String label(Port port) {
        return examine(port).label();
    }

    /** Explains why a port that is not active carries no traffic, and gives the cure. */
    public static String fault(String portName, PortAttributes attributes) {
        if (attributes.state() == PortState.DOWN) {
            return portName + " is down: check its cable and switch port"
                    + (attributes.linkLayer() == LinkLayer.ETHERNET ? ", and that its network interface is up." : ".");
        }
        return portName + " has a link, but no subnet manager has configured it: start one, such as opensm.";
    }

    private static Candidates survey(List<String> names, @Nullable Integer wantedPort, boolean mustOpen) {
        List<Candidate> active = new ArrayList<>();
        List<String> rejections = new ArrayList<>();
        for (String name : names) {
            PortSurvey<Candidate> survey = PortSurvey.of(name, wantedPort, PortChoice::examine);
            for (Candidate port : survey.ports()) {
                if (port.attributes().state() == PortState.ACTIVE) {
                    active.add(port);
                } else {
                    rejections.add(fault(port.name(), port.attributes()));
                }
            }
            VerbsException failure = survey.failure();
            if (failure != null) {
                if (mustOpen) {
                    throw failure;
                }
                rejections.add(String.valueOf(failure.getMessage()));
            } else if (wantedPort != null && wantedPort > survey.portCount()) {
                rejections.add(name + " has no port " + wantedPort + ", only " + survey.portCount() + ".");
            }
        }
        return new Candidates(active, rejections);
    }

    private static Candidate examine(Port port) {
        PortAttributes attributes = port.attributes();
        boolean addressable = attributes.state() == PortState.ACTIVE
                && (!attributes.requiresGid()
                        || port.preferredGid().filter(GidEntry::usable).isPresent());
        return new Candidate(port.device().name(), port.number(), port.device().attributes(), attributes, addressable);
    }

    private static String explain(List<String> rejections) {
        List<String> active = survey(Device.names(), null, false).active().stream()
                .map(Candidate::label)
                .toList();
        List<String> sentences = new ArrayList<>(rejections);
        sentences.add(
                active.isEmpty()
                        ? "No port on this machine is active."
                        : "Active ports, for -d and -i: " + String.join(", ", active) + ".");
        return String.join(" ", sentences);
    }
}
