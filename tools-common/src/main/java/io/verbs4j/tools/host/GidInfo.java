package io.verbs4j.tools.host;

import io.verbs4j.GidEntry;
import io.verbs4j.internal.ports.PortAddress;

/**
 * One entry of a port's GID table. The components are its keys in JSON.
 *
 * @param netdev empty if the entry has no network interface in this network namespace
 * @param preferred whether a tool uses this entry by default
 * @param network the IP subnet of a usable RoCE entry that is not link-local, else empty
 */
public record GidInfo(
        int index, String version, String address, String netdev, boolean usable, boolean preferred, String network) {
    public static final String ROCE_V2 = "RoCE v2";

    static GidInfo of(GidEntry gid, boolean preferred, boolean efa) {
        String version = switch (gid.type()) {
            case INFINIBAND -> efa ? "EFA" : "InfiniBand";
            case ROCE_V1 -> "RoCE v1";
            case ROCE_V2 -> ROCE_V2;
        };
        return new GidInfo(
                gid.index(),
                version,
                gid.gid().toString(),
                gid.netdev().orElse(""),
                gid.usable(),
                preferred && gid.usable(),
                PortAddress.of(gid).subnet());
    }

    public PortAddress toAddress() {
        return new PortAddress(index, version.equals(ROCE_V2), isIpv4(), network);
    }

    public boolean isIpv4() {
        return !address.contains(":");
    }

    public String describe() {
        return "GID index " + index + " (" + version + ", " + address + (netdev.isEmpty() ? "" : ", " + netdev) + ")";
    }
}
