package io.verbs4j.perf.host;

import io.verbs4j.Device;
import io.verbs4j.Gid;
import io.verbs4j.LinkLayer;
import io.verbs4j.Port;
import io.verbs4j.PortAttributes;
import io.verbs4j.PortState;
import io.verbs4j.VerbsException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Optional;

/** Finds which RDMA port an IP address belongs to. */
public final class Rails {
    /** A port of a device. */
    public record Rail(String device, int port) {
        public boolean is(Port other) {
            return device.equals(other.device().name()) && port == other.number();
        }

        @Override
        public String toString() {
            return device + " port " + port;
        }
    }

    private Rails() {}

    /** The active port that has this address as a RoCE GID, or under its IPoIB interface. */
    public static Optional<Rail> owning(InetAddress address) {
        Gid gid = Gid.of(address);
        for (String name : Device.names()) {
            try (Device device = Device.open(name)) {
                for (int number = 1; number <= device.attributes().portCount(); number++) {
                    if (owns(device.port(number), gid, address)) {
                        return Optional.of(new Rail(name, number));
                    }
                }
            } catch (VerbsException unusable) {
                // A device that we cannot open is no rail of ours.
            }
        }
        return Optional.empty();
    }

    private static boolean owns(Port port, Gid gid, InetAddress address) {
        PortAttributes attributes = port.attributes();
        if (attributes.state() != PortState.ACTIVE) {
            return false;
        }
        if (attributes.linkLayer() == LinkLayer.ETHERNET) {
            return port.gids().stream().anyMatch(entry -> entry.gid().equals(gid) && entry.usable());
        }
        try {
            // An IPoIB interface's hardware address ends in its port's GUID.
            NetworkInterface netdev = NetworkInterface.getByInetAddress(address);
            String hardware =
                    netdev == null ? "" : Files.readString(Path.of("/sys/class/net", netdev.getName(), "address"));
            String guid = HexFormat.of().toHexDigits(port.gid(0).gid().low());
            return hardware.strip().replace(":", "").endsWith(guid);
        } catch (IOException | IllegalArgumentException unknown) {
            return false;
        }
    }
}
