package io.verbs4j;

import java.util.Optional;
import java.util.function.Supplier;

/** One occupied slot of a port's GID table. Thread-safe. In C this is {@code ibv_gid_entry}. */
public final class GidEntry {
    private final int index;
    private final Gid gid;
    private final GidType type;
    private final Supplier<Optional<String>> findNetdev;
    private volatile boolean netdevKnown;
    private volatile Optional<String> netdev = Optional.empty();

    /** The interface is looked up on demand, which is slow on a host with hundreds. */
    GidEntry(int index, Gid gid, GidType type, Supplier<Optional<String>> findNetdev) {
        this.index = index;
        this.gid = gid;
        this.type = type;
        this.findNetdev = findNetdev;
    }

    /**
     * {@return the slot's index, which differs between hosts and between pods} In C this is
     * {@code ibv_gid_entry.gid_index}.
     */
    public int index() {
        return index;
    }

    /** {@return the address} In C this is {@code ibv_gid_entry.gid}. */
    public Gid gid() {
        return gid;
    }

    /** {@return the protocol that this slot selects} In C this is {@code ibv_gid_entry.gid_type}. */
    public GidType type() {
        return type;
    }

    /**
     * {@return the network interface behind a RoCE entry, if it is in this process's network namespace} In C this is
     * {@code ibv_gid_entry.ndev_ifindex}.
     */
    public Optional<String> netdev() {
        if (!netdevKnown) {
            netdev = findNetdev.get();
            netdevKnown = true;
        }
        return netdev;
    }

    /** {@return false for a RoCE entry of another network namespace, such as another pod's} */
    public boolean usable() {
        return type == GidType.INFINIBAND || netdev().isPresent();
    }

    @Override
    public String toString() {
        String protocol = switch (type) {
            case INFINIBAND -> "InfiniBand";
            case ROCE_V1 -> "RoCE v1";
            case ROCE_V2 -> "RoCE v2";
        };
        return "GID index " + index + " (" + protocol + ", " + gid
                + netdev().map(name -> ", " + name).orElse("") + ")";
    }
}
