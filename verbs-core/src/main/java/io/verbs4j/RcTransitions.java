package io.verbs4j;

import io.verbs4j.internal.Errno;
import io.verbs4j.internal.NativeFunction;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.ibverbs.ibv_ah_attr;
import io.verbs4j.internal.ibverbs.ibv_global_route;
import io.verbs4j.internal.ibverbs.ibv_qp_attr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The attributes that each step of connecting a reliable queue pair sets. */
final class RcTransitions {
    private static final byte MIN_RNR_TIMER = 12;
    private static final byte RNR_RETRY_FOR_EVER = 7;
    private static final byte HOP_LIMIT = (byte) 255;

    private final long handle;
    private final QpOptions options;
    private final QpAddress local;
    private final @Nullable GidEntry source;

    RcTransitions(long handle, QpOptions options, QpAddress local, @Nullable GidEntry source) {
        this.handle = handle;
        this.options = options;
        this.local = local;
        this.source = source;
    }

    void toInit() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.port_num(attributes, (byte) options.port.number());
            ibv_qp_attr.qp_access_flags(attributes, options.remoteAccess);
            int mask = ibverbs_h.IBV_QP_PKEY_INDEX() | ibverbs_h.IBV_QP_PORT() | ibverbs_h.IBV_QP_ACCESS_FLAGS();
            Failures.check(
                    modify(attributes, ibverbs_h.IBV_QPS_INIT(), mask),
                    "The queue pair could not enter INIT: check that " + options.port
                            + " has a partition key at index 0.");
        }
    }

    void toReadyToReceive(QpAddress peer) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.path_mtu(attributes, local.mtu().min(peer.mtu()).code);
            ibv_qp_attr.dest_qp_num(attributes, peer.number());
            ibv_qp_attr.rq_psn(attributes, peer.firstPsn());
            ibv_qp_attr.max_dest_rd_atomic(attributes, (byte) local.incomingReads());
            ibv_qp_attr.min_rnr_timer(attributes, MIN_RNR_TIMER);
            describePath(ibv_qp_attr.ah_attr(attributes), peer);
            int mask = ibverbs_h.IBV_QP_AV()
                    | ibverbs_h.IBV_QP_PATH_MTU()
                    | ibverbs_h.IBV_QP_DEST_QPN()
                    | ibverbs_h.IBV_QP_RQ_PSN()
                    | ibverbs_h.IBV_QP_MAX_DEST_RD_ATOMIC()
                    | ibverbs_h.IBV_QP_MIN_RNR_TIMER();
            Outcome outcome = modify(attributes, ibverbs_h.IBV_QPS_RTR(), mask);
            if (outcome.failed()) {
                throw Failures.of(outcome, "The queue pair could not enter RTR. " + explainPath(outcome.errno(), peer));
            }
        }
    }

    void toReadyToSend(QpAddress peer) {
        int ownLimit = Math.min(
                options.outstandingReads, options.port.device().attributes().maxOutgoingReads());
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.sq_psn(attributes, local.firstPsn());
            ibv_qp_attr.timeout(attributes, (byte) options.ackTimeout);
            ibv_qp_attr.retry_cnt(attributes, (byte) options.retryCount);
            ibv_qp_attr.rnr_retry(attributes, RNR_RETRY_FOR_EVER);
            ibv_qp_attr.max_rd_atomic(attributes, (byte) Math.min(ownLimit, peer.incomingReads()));
            int mask = ibverbs_h.IBV_QP_SQ_PSN()
                    | ibverbs_h.IBV_QP_TIMEOUT()
                    | ibverbs_h.IBV_QP_RETRY_CNT()
                    | ibverbs_h.IBV_QP_RNR_RETRY()
                    | ibverbs_h.IBV_QP_MAX_QP_RD_ATOMIC();
            Failures.check(
                    modify(attributes, ibverbs_h.IBV_QPS_RTS(), mask),
                    "The queue pair could not enter RTS. " + Failures.SEE_KERNEL_LOG);
        }
    }

    private void describePath(MemorySegment path, QpAddress peer) {
        ibv_ah_attr.port_num(path, (byte) options.port.number());
        ibv_ah_attr.dlid(path, (short) peer.lid());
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
        ibv_global_route.hop_limit(route, HOP_LIMIT);
    }

    private String explainPath(int errno, QpAddress peer) {
        if (source == null) {
            return "Check that LID " + peer.lid() + " is on the subnet of " + options.port + ".";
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

    private Outcome modify(MemorySegment attributes, int state, int mask) {
        ibv_qp_attr.qp_state(attributes, state);
        return NativeFunction.MODIFY_QP.call(handle, attributes.address(), mask | ibverbs_h.IBV_QP_STATE());
    }
}
