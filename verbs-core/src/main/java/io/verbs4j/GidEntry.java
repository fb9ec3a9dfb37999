package io.verbs4j;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One occupied slot of a port's GID table. Immutable. */
public final class GidEntry {
    private final int index;
    private final Gid gid;
    private final GidType type;
    private final @Nullable String netdev;

    GidEntry(int index, Gid gid, GidType type, @Nullable String netdev) {
        this.index = index;
        this.gid = gid;
        this.type = type;
        this.netdev = netdev;
    }

    /** {@return the slot's index, which differs between hosts and between pods} */
    public int index() {
        return index;
    }

    /** {@return the address} */
    public Gid gid() {
        return gid;
    }

    /** {@return the protocol that this slot selects} */
    public GidType type() {
        return type;
    }

    /** {@return the network interface behind a RoCE entry, if it is in this process's network namespace} */
    public Optional<String> netdev() {
        return Optional.ofNullable(netdev);
    }

    /** {@return false for a RoCE entry of another network namespace, such as another pod's} */
    public boolean usable() {
        return type == GidType.INFINIBAND || netdev != null;
    }

    @Override
    public String toString() {
        String protocol = switch (type) {
            case INFINIBAND -> "InfiniBand";
            case ROCE_V1 -> "RoCE v1";
            case ROCE_V2 -> "RoCE v2";
        };
        return "GID index " + index + " (" + protocol + ", " + gid + (netdev == null ? "" : ", " + netdev) + ")";
    }
}
