package io.verbs4j.transport.internal.nic;

import io.verbs4j.Device;
import io.verbs4j.NoSuchDeviceException;
import io.verbs4j.Port;
import io.verbs4j.PortState;
import io.verbs4j.VerbsException;
import io.verbs4j.internal.ports.HostPorts;
import io.verbs4j.internal.ports.Partitions;
import io.verbs4j.internal.ports.PortAddress;
import io.verbs4j.internal.ports.PortTraits;
import io.verbs4j.transport.internal.wire.Hello;
import io.verbs4j.transport.internal.wire.PortOffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Finds the ports that a transport uses, and describes them within its settings. */
final class PortSurvey {
    /** A bond gives its members out in turn or by a hash, so a few spare links make it likelier that all get one. */
    private static final int LANES_PER_MEMBER = 2;

    /** A device's ports, and a sentence for each one that is not usable. */
    private record Findings(List<PortTraits> ports, List<String> flaws) {}

    private PortSurvey() {}

    /** Returns the ports in the order of preference, also those that are down now. It throws if none is usable. */
    static List<PortTraits> choose(VerbsSettings settings, Executor threads) {
        boolean named = !settings.devices().isEmpty();
        List<String> names = named ? settings.devices() : Device.names();
        if (names.isEmpty()) {
            Device.openFirst().close(); // This throws an exception that says why there is no device.
        }
        List<PortTraits> found = new ArrayList<>();
        List<String> rejections = new ArrayList<>();
        DeviceCalls calls = new DeviceCalls(threads, DeviceCalls.Patience.FOR_SURVEY, new AtomicInteger());
        List<Supplier<Findings>> looks = names.stream()
                .map(name -> calls.start(() -> name, () -> lookAt(name, settings), () -> {}))
                .toList();
        for (Supplier<Findings> look : looks) {
            try {
                Findings findings = look.get();
                found.addAll(findings.ports);
                rejections.addAll(findings.flaws);
            } catch (VerbsException failure) {
                if (named) {
                    throw failure;
                }
                rejections.add(String.valueOf(failure.getMessage()));
            }
        }

        List<PortTraits> chosen = (named ? found : HostPorts.worthUsing(found))
                .stream().limit(Hello.MAX_PORTS).toList();
        if (chosen.stream().noneMatch(PortTraits::usable)) {
            throw new NoSuchDeviceException(
                    "No RDMA port can be used. " + String.join(" ", new LinkedHashSet<>(rejections)));
        }
        return chosen;
    }

    private static Findings lookAt(String name, VerbsSettings settings) {
        Findings findings = new Findings(new ArrayList<>(), new ArrayList<>());
        try (Device device = Device.open(name)) {
            if (device.attributes().srd().isPresent()) {
                findings.flaws.add(
                        "The transport needs reliable connections, so it does not run on AWS's Elastic Fabric Adapter (EFA).");
                return findings;
            }
            for (int number = 1; number <= device.attributes().portCount(); number++) {
                findings.ports.add(traitsOf(device.port(number), settings, findings.flaws::add));
            }
            try {
                device.createProtectionDomain().allocate(1);
            } catch (VerbsException refusal) {
                // The firmware answers. A refusal is reported when memory is needed.
            }
        }
        return findings;
    }

    static PortOffer offerOf(Port port, VerbsSettings settings) {
        PortTraits traits = traitsOf(port, settings, _ -> {});
        int members = traits.usable() ? HostPorts.membersOf(port) : 1;
        return new PortOffer(traits, members == 1 ? 1 : Math.min(LANES_PER_MEMBER * members, PortOffer.MAX_LANES));
    }

    /** If the port is not usable, the consumer gets a sentence that says why. */
    private static PortTraits traitsOf(Port port, VerbsSettings settings, Consumer<String> onFlaw) {
        PortTraits whole = HostPorts.traitsOf(port);
        List<PortAddress> addresses = settings.gidIndex().isEmpty()
                ? whole.addresses().stream().limit(PortOffer.MAX_ADDRESSES).toList()
                : port.gids().stream()
                        .filter(entry -> entry.index() == settings.gidIndex().getAsInt() && entry.usable())
                        .map(PortAddress::of)
                        .toList();
        List<Integer> partitions = whole.partitions().stream()
                .filter(key -> Partitions.areSame(key, settings.partitionKey().orElse(key)))
                .limit(PortOffer.MAX_PARTITIONS)
                .toList();
        String flaw = "";
        if (port.attributes().state() != PortState.ACTIVE) {
            flaw = "is not active: 'verbs4j doctor' says why";
        } else if (RequestLimits.largestRegionOf(port.device().attributes()) < RequestLimits.SMALLEST_REGION) {
            flaw = "registers less than " + RequestLimits.SMALLEST_REGION + " bytes at a time, which is too little";
        } else if (!whole.usable()) {
            flaw = "has no IP address in this network namespace";
        } else if (settings.gidIndex().isPresent() && addresses.isEmpty()) {
            flaw = "has no usable GID at the index that gidIndex names, but has " + port.gids();
        } else if (partitions.isEmpty()) {
            flaw = (settings.partitionKey().isEmpty()
                            ? "is in no partition"
                            : "is not in the partition that partitionKey names")
                    + ". Its keys are " + Partitions.describe(whole.partitions());
        }
        if (!flaw.isEmpty()) {
            onFlaw.accept(port + " " + flaw + ".");
        }
        return new PortTraits(
                whole.device(),
                whole.port(),
                whole.linkLayer(),
                flaw.isEmpty(),
                whole.gbps(),
                whole.model(),
                whole.pciAddress(),
                addresses,
                partitions);
    }
}
