package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibv_port_attr;
import io.verbs4j.internal.provider.ContextOps;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;

/** One port of an open device. Each query asks the device afresh. Thread-safe. */
public final class Port {
    private final Device device;
    private final int number;

    Port(Device device, int number) {
        this.device = device;
        this.number = number;
    }

    /** {@return the device that has this port} */
    public Device device() {
        return device;
    }

    /** {@return the port's number, from 1} */
    public int number() {
        return number;
    }

    /** {@return the port's state now} In C this is {@code ibv_query_port}. */
    public PortAttributes attributes() {
        return device.resource.get(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment answer = ibv_port_attr.allocate(arena);
                Failures.check(ContextOps.queryPort(device.context, number, answer), Failures.SEE_KERNEL_LOG);
                return new PortAttributes(answer);
            }
        });
    }

    /**
     * {@return the occupied slots of the GID table, in order, without its holes} In C this is {@code ibv_query_gid_ex}.
     */
    public List<GidEntry> gids() {
        return device.resource.get(() -> GidTable.read(device.context, number, attributes().gidTableLength));
    }

    /**
     * Chooses a GID, preferring in turn one that is usable in this network namespace, RoCE v2, IPv4, and not
     * link-local.
     *
     * @return the best entry; empty if the table is
     */
    public Optional<GidEntry> preferredGid() {
        return GidTable.prefer(gids(), null);
    }

    /**
     * Chooses as {@link #preferredGid()} does, but takes the given address before any other of the same protocol.
     *
     * @param localAddress an address known to route to the peer, such as the local end of a socket connected to it
     * @return the best entry; empty if the table is
     */
    public Optional<GidEntry> preferredGid(InetAddress localAddress) {
        return GidTable.prefer(gids(), Gid.of(localAddress));
    }

    /**
     * Returns the entry in one slot of the GID table. In C this is {@code ibv_query_gid_ex}.
     *
     * @param index the slot
     * @return its entry
     * @throws IllegalArgumentException if the slot is empty; the message lists the occupied ones
     */
    public GidEntry gid(int index) {
        return device.resource.get(() -> {
            GidEntry entry = index < 0 ? null : GidTable.readSlot(device.context, number, index);
            if (entry == null) {
                throw new IllegalArgumentException(
                        this + " has no GID at index " + index + ". It has: " + gids() + ".");
            }
            return entry;
        });
    }

    @Override
    public String toString() {
        return device.name() + " port " + number;
    }
}
