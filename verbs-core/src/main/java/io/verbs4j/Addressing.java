package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ibverbs.ibv_ah_attr;
import io.verbs4j.internal.ibverbs.ibv_global_route;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The path from a port to a peer, for a connection or an address handle. A null source addresses by LID. */
record Addressing(QpOptions options, @Nullable GidEntry source) {
    static Addressing choose(QpOptions options, PortAttributes port) {
        if (options.managed) {
            return new Addressing(options, null);
        }
        if (options.gidIndex != QpOptions.UNSET) {
            return new Addressing(options, options.port.gid(options.gidIndex));
        }
        if (!port.requiresGid()) {
            return new Addressing(options, null);
        }
        return new Addressing(
                options,
                options.port
                        .preferredGid()
                        .orElseThrow(() -> new VerbsException(
                                "ibv_query_gid_ex",
                                0,
                                options.port + " has no GID. Bring its network interface up and give it an IP"
                                        + " address; in a pod, attach one with macvlan, host-device or SR-IOV.")));
    }

    Optional<Gid> sourceGid() {
        return source == null ? Optional.empty() : Optional.of(source.gid());
    }

    /** Fills an {@code ibv_ah_attr}. */
    void describe(MemorySegment path, QpAddress peer) {
        ibv_ah_attr.port_num(path, (byte) options.port.number());
        ibv_ah_attr.dlid(path, (short) peer.lid());
        ibv_ah_attr.sl(path, (byte) options.serviceLevel);
        if (source == null) {
            if (peer.lid() == 0) {
                throw new IllegalArgumentException("The peer has no LID, and " + options.port + " addresses by LID."
                        + " Either the peer is on Ethernet, or no subnet manager has configured its port.");
            }
            return;
        }
        Gid destination = peer.gid()
                .orElseThrow(() -> new IllegalArgumentException("The peer gave no GID, and " + options.port + " uses "
                        + source + ". Set a GID index on both sides."));
        if (destination.isIpv4() != source.gid().isIpv4()) {
            throw new IllegalArgumentException("The peer's GID " + destination + " and our " + source
                    + " are of different IP versions. Choose GID indices of the same version on both sides.");
        }
        MemorySegment route = ibv_ah_attr.grh(path);
        ibv_ah_attr.is_global(path, (byte) 1);
        ibv_global_route.dgid(route).copyFrom(MemorySegment.ofArray(destination.toBytes()));
        ibv_global_route.sgid_index(route, (byte) source.index());
        ibv_global_route.hop_limit(route, (byte) options.hopLimit);
        ibv_global_route.traffic_class(route, (byte) options.trafficClass);
        ibv_global_route.flow_label(route, options.flowLabel);
    }

    /** Changes what the options set in an {@code ibv_ah_attr} of rdma_cm's. These concern only our own packets. */
    void overrideQualityOfService(MemorySegment path) {
        MemorySegment route = ibv_ah_attr.grh(path);
        if (options.serviceLevel != 0) {
            ibv_ah_attr.sl(path, (byte) options.serviceLevel);
        }
        if (options.trafficClass != 0) {
            ibv_global_route.traffic_class(route, (byte) options.trafficClass);
        }
        if (options.hopLimit != QpOptions.MAX_HOPS) {
            ibv_global_route.hop_limit(route, (byte) options.hopLimit);
        }
        if (options.flowLabel != 0) {
            ibv_global_route.flow_label(route, options.flowLabel);
        }
    }

    /** Says why the device may have refused the path. */
    String explain(int errno, QpAddress peer) {
        if (source == null) {
            return "Check that LID " + peer.lid() + " is on the subnet of " + options.port + ".";
        }
        if (options.port.device().attributes().srd().isPresent()) {
            return "Check that " + peer.gid().orElseThrow()
                    + " is the address of an EFA in the same availability zone.";
        }
        if (!source.usable() || errno == Errno.ENODEV) {
            return source + " is not usable in this network namespace, which has no interface on " + options.port
                    + ". Attach one with macvlan, host-device or SR-IOV, or use the host's network.";
        }
        String destination = peer.gid().orElseThrow().toString();
        if (errno == Errno.ETIMEDOUT || errno == Errno.ENETUNREACH || errno == Errno.EHOSTUNREACH) {
            return destination + " cannot be reached from " + source + ": check the route and the cable with ping.";
        }
        return "Check that " + source + " and the peer's " + destination + " are on the same network.";
    }
}
