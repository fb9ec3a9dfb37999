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
 * One port of a device that can be opened, at one moment.
 *
 * @param bond the members, if its interface is a bond, or else the bond that it is a member of
 * @param preferred the GID that a tool would take
 */
public record PortView(
        String device,
        int number,
        DeviceAttributes card,
        PortAttributes link,
        List<String> netdevs,
        String bond,
        List<GidEntry> gids,
        Optional<GidEntry> preferred) {
    public static PortView of(Port port, Path sys) {
        List<GidEntry> gids = port.gids();
        Path interfaces =
                sys.resolve("class/infiniband").resolve(port.device().name()).resolve("device/net");
        // RoCE interfaces are named by their GIDs. IPoIB's hang under the card, and count its ports from 0.
        List<String> netdevs = Stream.concat(
                        gids.stream().flatMap(gid -> gid.netdev().stream()),
                        Linux.list(interfaces).stream()
                                .filter(name -> Linux.read(
                                                interfaces.resolve(name).resolve("dev_port"))
                                        .equals(Integer.toString(port.number() - 1))))
                .distinct()
                .toList();
        String bond = netdevs.stream()
                .map(name -> bondOf(sys.resolve("class/net").resolve(name)))
                .filter(text -> !text.isEmpty())
                .findFirst()
                .orElse("");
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

    private static String bondOf(Path netdev) {
        String members = Linux.read(netdev.resolve("bonding/slaves"));
        if (!members.isEmpty()) {
            return netdev.getFileName() + " of " + members.replace(" ", ", ");
        }
        try {
            Path master = netdev.resolve("master").toRealPath();
            return Files.exists(master.resolve("bonding")) ? "member of " + master.getFileName() : "";
        } catch (IOException none) {
            return "";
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

    /** Whether a peer can address it from this network namespace. */
    public boolean isAddressable() {
        return !link.requiresGid() || preferred.filter(GidEntry::usable).isPresent();
    }
}
