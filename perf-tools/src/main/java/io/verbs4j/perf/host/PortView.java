package io.verbs4j.perf.host;

import io.verbs4j.DeviceAttributes;
import io.verbs4j.GidEntry;
import io.verbs4j.LinkLayer;
import io.verbs4j.Port;
import io.verbs4j.PortAttributes;
import io.verbs4j.PortState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A snapshot of one port, which stays valid after its device is closed.
 *
 * @param card the attributes of the device
 * @param link the attributes of the port
 * @param netdevs the names of the port's network interfaces
 * @param bond text that names the members if the interface is a bond, or the bond if the interface is a member of one
 * @param preferred the GID that a tool uses by default
 */
public record PortView(
        String device,
        int number,
        DeviceAttributes card,
        PortAttributes link,
        List<String> netdevs,
        Optional<String> bond,
        List<GidEntry> gids,
        Optional<GidEntry> preferred) {
    static PortView of(Port port, Path sys) {
        List<GidEntry> gids = port.gids();
        Path interfaces = Linux.rdmaDevices(sys).resolve(port.device().name()).resolve("device/net");
        // A RoCE GID names its interface. An IPoIB interface is listed under the PCI device, and its dev_port is the
        // port's number counted from 0.
        List<String> netdevs = Stream.concat(
                        gids.stream().flatMap(gid -> gid.netdev().stream()),
                        Linux.list(interfaces).stream()
                                .filter(name -> Linux.read(
                                                interfaces.resolve(name).resolve("dev_port"))
                                        .equals(Integer.toString(port.number() - 1))))
                .distinct()
                .toList();
        Optional<String> bond = netdevs.stream()
                .flatMap(name -> bondOf(sys.resolve("class/net").resolve(name)).stream())
                .findFirst();
        return new PortView(
                port.device().name(),
                port.number(),
                port.device().attributes(),
                port.attributes(),
                netdevs,
                bond,
                gids,
                port.preferredGid());
    }

    private static Optional<String> bondOf(Path netdev) {
        String members = Linux.read(netdev.resolve("bonding/slaves"));
        if (!members.isEmpty()) {
            return Optional.of(netdev.getFileName() + " of " + members.replace(" ", ", "));
        }
        try {
            Path master = netdev.resolve("master").toRealPath();
            return Files.exists(master.resolve("bonding"))
                    ? Optional.of("member of " + master.getFileName())
                    : Optional.empty();
        } catch (IOException noMaster) {
            return Optional.empty();
        }
    }

    public String name() {
        return device + " port " + number;
    }

    public boolean isActive() {
        return link.state() == PortState.ACTIVE;
    }

    public boolean isEthernet() {
        return link.linkLayer() == LinkLayer.ETHERNET;
    }

    /** Returns whether the port is addressed by LID, or has a GID that is usable in this network namespace. */
    public boolean isAddressable() {
        return !link.requiresGid() || preferred.filter(GidEntry::usable).isPresent();
    }
}
