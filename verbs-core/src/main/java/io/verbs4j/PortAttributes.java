package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibv_port_attr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.MemorySegment;

/** A port's state at one moment. Immutable. In C this is {@code ibv_port_attr}. */
public final class PortAttributes {
    private final PortState state;
    private final LinkLayer linkLayer;
    private final Mtu activeMtu;
    private final int lid;
    private final long maxMessageSize;
    private final boolean requiresGid;
    private final double gigabitsPerSecond;
    final int gidTableLength;
    final int partitionTableLength;

    /** An EFA names no link layer, and others mean InfiniBand by that. */
    PortAttributes(MemorySegment attributes, boolean efa) {
        state = stateOf(ibv_port_attr.state(attributes));
        boolean ethernet = efa || ibv_port_attr.link_layer(attributes) == ibverbs_h.IBV_LINK_LAYER_ETHERNET();
        linkLayer = ethernet ? LinkLayer.ETHERNET : LinkLayer.INFINIBAND;
        activeMtu = Mtu.ofCode(ibv_port_attr.active_mtu(attributes));
        lid = Short.toUnsignedInt(ibv_port_attr.lid(attributes));
        maxMessageSize = Integer.toUnsignedLong(ibv_port_attr.max_msg_sz(attributes));
        requiresGid = ethernet || (ibv_port_attr.flags(attributes) & ibverbs_h.IBV_QPF_GRH_REQUIRED()) != 0;
        gidTableLength = ibv_port_attr.gid_tbl_len(attributes);
        partitionTableLength = Short.toUnsignedInt(ibv_port_attr.pkey_tbl_len(attributes));
        int extendedSpeed = ibv_port_attr.active_speed_ex(attributes);
        int speed = extendedSpeed != 0 ? extendedSpeed : Byte.toUnsignedInt(ibv_port_attr.active_speed(attributes));
        gigabitsPerSecond = lanes(ibv_port_attr.active_width(attributes)) * laneRate(speed);
    }

    private static PortState stateOf(int code) {
        if (code == ibverbs_h.IBV_PORT_ACTIVE() || code == ibverbs_h.IBV_PORT_ACTIVE_DEFER()) {
            return PortState.ACTIVE;
        }
        if (code == ibverbs_h.IBV_PORT_ARMED()) {
            return PortState.ARMED;
        }
        return code == ibverbs_h.IBV_PORT_INIT() ? PortState.INITIALIZING : PortState.DOWN;
    }

    private static int lanes(int width) {
        return switch (width) {
            case 1 -> 1;
            case 2 -> 4;
            case 4 -> 8;
            case 8 -> 12;
            case 16 -> 2;
            default -> 0;
        };
    }

    private static double laneRate(int speed) {
        return switch (speed) {
            case 1 -> 2.5;
            case 2 -> 5;
            case 4, 8 -> 10;
            case 16 -> 14;
            case 32 -> 25;
            case 64 -> 50;
            case 128 -> 100;
            case 256 -> 200;
            default -> 0;
        };
    }

    /** {@return the port's logical state} In C this is {@code ibv_port_attr.state}. */
    public PortState state() {
        return state;
    }

    /** {@return InfiniBand or Ethernet} In C this is {@code ibv_port_attr.link_layer}. */
    public LinkLayer linkLayer() {
        return linkLayer;
    }

    /** {@return the largest MTU that the link carries now} In C this is {@code ibv_port_attr.active_mtu}. */
    public Mtu activeMtu() {
        return activeMtu;
    }

    /**
     * {@return the port's InfiniBand local identifier; 0 on Ethernet, or before a subnet manager assigns one} In C this
     * is {@code ibv_port_attr.lid}.
     */
    public int lid() {
        return lid;
    }

    /** {@return the most bytes that one request can carry; on EFA, one send} In C this is {@code ibv_port_attr.max_msg_sz}. */
    public long maxMessageSize() {
        return maxMessageSize;
    }

    /**
     * {@return whether peers must be addressed by GID: on Ethernet, and on InfiniBand ports that demand a GRH} In C
     * this is {@code IBV_QPF_GRH_REQUIRED}.
     */
    public boolean requiresGid() {
        return requiresGid;
    }

    /**
     * {@return the link's nominal rate in Gb/s, or 0 if it is unknown} In C this is {@code ibv_port_attr.active_width}
     * and {@code ibv_port_attr.active_speed}.
     */
    public double gigabitsPerSecond() {
        return gigabitsPerSecond;
    }

    @Override
    public String toString() {
        return "PortAttributes[state=" + state + ", linkLayer=" + linkLayer + ", mtu=" + activeMtu.bytes() + ", lid="
                + lid + ", gigabitsPerSecond=" + gigabitsPerSecond + "]";
    }
}
