package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ibverbs.ibv_port_attr;
import io.verbs4j.internal.provider.ContextOps;
import io.verbs4j.internal.runtime.SystemFiles;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One port of an open device. Each query asks the device afresh. Thread-safe. */
public final class Port {
    private static final ValueLayout.OfShort BIG_ENDIAN_SHORT = JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN);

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
                return new PortAttributes(answer, device.attributes().quirks.isEfa());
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

    /**
     * {@return the partition key table, by index; an empty slot is 0} A key's top bit, 0x8000, marks a full member. In C this
     * is {@code ibv_query_pkey}.
     */
    public List<Integer> partitionKeys() {
        return device.resource.get(() -> {
            List<Integer> keys = new ArrayList<>();
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment key = arena.allocate(BIG_ENDIAN_SHORT);
                for (int length = attributes().partitionTableLength; keys.size() < length; ) {
                    Failures.check(
                            NativeFunction.QUERY_PKEY.call(device.context, number, keys.size(), key.address()),
                            Failures.SEE_KERNEL_LOG);
                    keys.add(Short.toUnsignedInt(key.get(BIG_ENDIAN_SHORT, 0)));
                }
            }
            return List.copyOf(keys);
        });
    }

    /**
     * {@return the rate in Gb/s that the port has in all, or 0 if it is unknown} For a bond that is the sum of its working
     * members, where {@link PortAttributes#gigabitsPerSecond()} is one member's. Before rdma-core 62 it is the speed of the
     * bond's network interface. In C this is {@code ibv_query_port_speed}.
     */
    public double totalGigabitsPerSecond() {
        return device.resource.get(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment tenths = arena.allocate(JAVA_LONG);
                return NativeFunction.QUERY_PORT_SPEED
                                .call(device.context, number, tenths.address())
                                .failed()
                        ? bondSpeed().orElseGet(() -> attributes().gigabitsPerSecond())
                        : tenths.get(JAVA_LONG, 0) / 10.0;
            }
        });
    }

    private Optional<Double> bondSpeed() {
        return gids().stream()
                .flatMap(entry -> entry.netdev().stream())
                .map(name -> Path.of("/sys/class/net", name))
                .filter(netdev ->
                        !SystemFiles.text(netdev.resolve("bonding/slaves")).isEmpty())
                .map(netdev -> SystemFiles.text(netdev.resolve("speed")))
                .filter(megabits -> megabits.matches("\\d{1,9}"))
                .map(megabits -> Integer.parseInt(megabits) / 1000.0)
                .findFirst();
    }

    @Override
    public String toString() {
        return device.name() + " port " + number;
    }
}
