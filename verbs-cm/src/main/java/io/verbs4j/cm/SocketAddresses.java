package io.verbs4j.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.verbs4j.cm.rdmacm.rdmacm_h;
import io.verbs4j.cm.rdmacm.sockaddr_in;
import io.verbs4j.cm.rdmacm.sockaddr_in6;
import io.verbs4j.internal.ffi.RawMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteOrder;

/** Converts between Java's socket addresses and the C library's. */
final class SocketAddresses {
    private static final ValueLayout.OfShort PORT = JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN);

    private SocketAddresses() {}

    static MemorySegment toNative(Arena arena, InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException(
                    "The name '" + address.getHostString() + "' does not resolve: check it, or give an IP address.");
        }
        MemorySegment bytes = MemorySegment.ofArray(address.getAddress().getAddress());
        MemorySegment result = sockaddr_in6.allocate(arena);
        if (address.getAddress() instanceof Inet6Address six) {
            sockaddr_in6.sin6_family(result, (short) rdmacm_h.AF_INET6());
            sockaddr_in6.sin6_addr(result).copyFrom(bytes);
            sockaddr_in6.sin6_scope_id(result, six.getScopeId());
        } else {
            sockaddr_in.sin_family(result, (short) rdmacm_h.AF_INET());
            sockaddr_in.sin_addr(result).copyFrom(bytes);
        }
        // Both families have their family and port at the same offsets.
        result.set(PORT, sockaddr_in.sin_port$offset(), (short) address.getPort());
        return result;
    }

    static InetSocketAddress fromNative(long pointer) {
        MemorySegment address = RawMemory.slice(pointer, sockaddr_in6.sizeof());
        int port = Short.toUnsignedInt(address.get(PORT, sockaddr_in.sin_port$offset()));
        boolean six = sockaddr_in6.sin6_family(address) == rdmacm_h.AF_INET6();
        byte[] bytes = (six ? sockaddr_in6.sin6_addr(address) : sockaddr_in.sin_addr(address)).toArray(JAVA_BYTE);
        int scope = six ? sockaddr_in6.sin6_scope_id(address) : 0;
        try {
            return new InetSocketAddress(
                    scope == 0 ? InetAddress.getByAddress(bytes) : Inet6Address.getByAddress(null, bytes, scope), port);
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }

    static String text(InetSocketAddress address) {
        return address.getHostString() + " port " + address.getPort();
    }
}
