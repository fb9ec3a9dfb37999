package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_gid_entry;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads GID tables and chooses among their entries. */
final class GidTable {
    /** A path has one byte for its source GID's index, however long the table. */
    static final int MAX_SOURCE_INDEX = 255;

    private static final int INTERFACE_NAME_BYTES = 16;

    private GidTable() {}

    static List<GidEntry> read(long context, int port, int length) {
        List<GidEntry> entries = new ArrayList<>();
        for (int index = 0; index < length; index++) {
            GidEntry entry = readSlot(context, port, index);
            if (entry != null) {
                entries.add(entry);
            }
        }
        return List.copyOf(entries);
    }

    /** Returns null for a hole. */
    static @Nullable GidEntry readSlot(long context, int port, int index) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entry = ibv_gid_entry.allocate(arena);
            NativeResult result =
                    NativeFunction.QUERY_GID.call(context, port, index, entry.address(), 0, entry.byteSize());
            // Kernels differ in how they refuse a slot that is empty or belongs to another namespace.
            int errno = result.errno();
            if (errno == Errno.ENODATA || errno == Errno.EINVAL || errno == Errno.ENODEV || errno == Errno.ENOENT) {
                return null;
            }
            Failures.check(result, Failures.SEE_KERNEL_LOG);
            Gid gid = Gid.fromBytes(ibv_gid_entry.gid(entry).toArray(JAVA_BYTE));
            GidType type = typeOf(ibv_gid_entry.gid_type(entry));
            if (gid.isZero() || (type == GidType.INFINIBAND && gid.low() == 0)) {
                return null;
            }
            int interfaceIndex = ibv_gid_entry.ndev_ifindex(entry);
            return new GidEntry(index, gid, type, () -> netdevOf(gid, interfaceIndex));
        }
    }

    /** Returns the best entry, and the first of equals. */
    static Optional<GidEntry> prefer(List<GidEntry> entries, @Nullable Gid wanted) {
        GidEntry best = null;
        for (GidEntry entry : entries) {
            if (entry.index() <= MAX_SOURCE_INDEX && (best == null || merit(entry, wanted) > merit(best, wanted))) {
                best = entry;
            }
        }
        return Optional.ofNullable(best);
    }

    private static int merit(GidEntry entry, @Nullable Gid wanted) {
        Gid gid = entry.gid();
        return (entry.usable() ? 16 : 0)
                + (entry.type() == GidType.ROCE_V2 ? 8 : 0)
                + (wanted != null && gid.sameAs(wanted) ? 4 : 0)
                + (gid.isIpv4() ? 2 : 0)
                + (gid.isLinkLocal() ? 0 : 1);
    }

    private static GidType typeOf(int code) {
        if (code == ibverbs_h.IBV_GID_TYPE_ROCE_V2()) {
            return GidType.ROCE_V2;
        }
        return code == ibverbs_h.IBV_GID_TYPE_ROCE_V1() ? GidType.ROCE_V1 : GidType.INFINIBAND;
    }

    private static Optional<String> netdevOf(Gid gid, int interfaceIndex) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(INTERFACE_NAME_BYTES);
            boolean exists = interfaceIndex != 0
                    && !NativeFunction.IF_INDEX_TO_NAME
                            .call(interfaceIndex, name.address())
                            .failed();
            // Interface indices repeat across namespaces, so the interface here must also own the address.
            return exists && owns(interfaceIndex, gid) ? Optional.of(name.getString(0)) : Optional.empty();
        }
    }

    private static boolean owns(int interfaceIndex, Gid gid) {
        try {
            NetworkInterface netdev = NetworkInterface.getByIndex(interfaceIndex);
            if (netdev == null) {
                // Java omits interfaces without addresses, whose only GID is the link-local one.
                return gid.isLinkLocal();
            }
            for (InetAddress address : Collections.list(netdev.getInetAddresses())) {
                if (Gid.of(address).sameAs(gid)) {
                    return true;
                }
            }
            return gid.isLinkLocal() && endsWithMac(gid, netdev.getHardwareAddress());
        } catch (SocketException unknown) {
            return true;
        }
    }

    /** A port's default GID comes from the MAC address, and exists even with IPv6 off. */
    private static boolean endsWithMac(Gid gid, byte @Nullable [] mac) {
        byte[] bytes = gid.toBytes();
        return mac != null && mac.length == 6 && bytes[13] == mac[3] && bytes[14] == mac[4] && bytes[15] == mac[5];
    }
}
