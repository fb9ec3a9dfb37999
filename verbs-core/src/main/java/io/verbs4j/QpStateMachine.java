package io.verbs4j;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ibverbs.ibv_qp_attr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.OptionalInt;
import java.util.function.ToIntFunction;

/** The attributes that each change of a queue pair's state sets. The caller holds the queue pair's lock. */
record QpStateMachine(long handle, Transport transport, QpOptions options, Addressing addressing) {
    private static final int USUAL_ACK_TIMEOUT = 14;

    int incomingReads() {
        return Math.min(options.outstandingReads, device().maxIncomingReads());
    }

    int outgoingReads() {
        return Math.min(options.outstandingReads, device().maxOutgoingReads());
    }

    private DeviceAttributes device() {
        return options.port.device().attributes();
    }

    private int remoteAccess() {
        if (transport == Transport.UC) {
            return options.remoteAccess & Access.REMOTE_WRITE.flag;
        }
        return device().supportsAtomics() ? options.remoteAccess : options.remoteAccess & ~Access.REMOTE_ATOMIC.flag;
    }

    void toInit() {
        NativeResult result = modify(QpState.INIT, attributes -> {
            ibv_qp_attr.port_num(attributes, (byte) options.port.number());
            ibv_qp_attr.pkey_index(attributes, (short) options.partitionKeyIndex);
            ibv_qp_attr.qp_access_flags(attributes, remoteAccess());
            ibv_qp_attr.qkey(attributes, options.queueKey);
            return ibverbs_h.IBV_QP_PKEY_INDEX()
                    | ibverbs_h.IBV_QP_PORT()
                    | (transport.hasDatagrams() ? ibverbs_h.IBV_QP_QKEY() : ibverbs_h.IBV_QP_ACCESS_FLAGS());
        });
        Failures.check(
                result,
                "The queue pair could not enter INIT: check that " + options.port + " has a partition key at index "
                        + options.partitionKeyIndex + ".");
    }

    void toReadyToReceive(QpAddress local, QpAddress peer) {
        NativeResult result = modify(QpState.READY_TO_RECEIVE, attributes -> {
            ibv_qp_attr.path_mtu(attributes, local.mtu().min(peer.mtu()).code);
            ibv_qp_attr.dest_qp_num(attributes, peer.number());
            ibv_qp_attr.rq_psn(attributes, peer.firstPsn());
            ibv_qp_attr.max_dest_rd_atomic(attributes, (byte) local.incomingReads());
            ibv_qp_attr.min_rnr_timer(attributes, (byte) options.receiverRetryDelay);
            addressing.describe(ibv_qp_attr.ah_attr(attributes), peer);
            return ibverbs_h.IBV_QP_AV()
                    | ibverbs_h.IBV_QP_PATH_MTU()
                    | ibverbs_h.IBV_QP_DEST_QPN()
                    | ibverbs_h.IBV_QP_RQ_PSN()
                    | ifReliable(ibverbs_h.IBV_QP_MAX_DEST_RD_ATOMIC() | ibverbs_h.IBV_QP_MIN_RNR_TIMER());
        });
        if (result.failed()) {
            throw Failures.of(
                    result, "The queue pair could not enter RTR. " + addressing.explain(result.errno(), peer));
        }
    }

    void toReadyToSend(int firstPsn, int peerReads) {
        NativeResult result = modify(QpState.READY_TO_SEND, attributes -> {
            ibv_qp_attr.sq_psn(attributes, firstPsn);
            setRetries(attributes, USUAL_ACK_TIMEOUT);
            ibv_qp_attr.max_rd_atomic(attributes, (byte) Math.min(outgoingReads(), peerReads));
            boolean limitsRetries = device().srd()
                    .filter(SrdAttributes::supportsReceiverRetryCount)
                    .isPresent();
            return ibverbs_h.IBV_QP_SQ_PSN()
                    | (limitsRetries ? ibverbs_h.IBV_QP_RNR_RETRY() : 0)
                    | ifReliable(ibverbs_h.IBV_QP_TIMEOUT()
                            | ibverbs_h.IBV_QP_RETRY_CNT()
                            | ibverbs_h.IBV_QP_RNR_RETRY()
                            | ibverbs_h.IBV_QP_MAX_QP_RD_ATOMIC());
        });
        check(result, QpState.READY_TO_SEND);
    }

    /** For a step that has no attributes. */
    void to(QpState state) {
        check(modify(state, attributes -> 0), state);
    }

    /** Takes the path and the sequence numbers from rdma_cm, and holds its other choices to our options. */
    void asManaged(QpState state, MemorySegment attributes, int mask) {
        ibv_qp_attr.qp_access_flags(attributes, remoteAccess());
        int incoming = Byte.toUnsignedInt(ibv_qp_attr.max_dest_rd_atomic(attributes));
        int outgoing = Byte.toUnsignedInt(ibv_qp_attr.max_rd_atomic(attributes));
        ibv_qp_attr.max_dest_rd_atomic(attributes, (byte) Math.min(incoming, incomingReads()));
        ibv_qp_attr.max_rd_atomic(attributes, (byte) Math.min(outgoing, outgoingReads()));
        // rdma_cm's own delay for a missing receive is 655 ms.
        ibv_qp_attr.min_rnr_timer(attributes, (byte) options.receiverRetryDelay);
        setRetries(attributes, ibv_qp_attr.timeout(attributes));
        if (state == QpState.INIT
                && options.partitionKeyIndex != 0
                && options.partitionKeyIndex != ibv_qp_attr.pkey_index(attributes)) {
            throw new IllegalArgumentException("rdma_cm takes the partition from the IP interface, which has index "
                    + ibv_qp_attr.pkey_index(attributes) + " and not " + options.partitionKeyIndex
                    + ". Use the address of that partition's IPoIB interface, or connect by hand.");
        } else if (state == QpState.READY_TO_RECEIVE) {
            requireAgreedPath(attributes);
            addressing.overrideQualityOfService(ibv_qp_attr.ah_attr(attributes));
        }
        check(NativeFunction.MODIFY_QP.call(handle, attributes.address(), mask), state);
    }

    /** Both ends must use the MTU and the GIDs that rdma_cm gave them, so one end cannot choose others. */
    private void requireAgreedPath(MemorySegment attributes) {
        Mtu agreed = Mtu.ofCode(ibv_qp_attr.path_mtu(attributes));
        if (options.mtu != null && options.mtu.bytes() < agreed.bytes()) {
            throw new IllegalArgumentException("rdma_cm gives both ends the path's MTU, " + agreed.bytes()
                    + ", so it cannot be limited to " + options.mtu.bytes()
                    + ". Lower the MTU of the network interface or of the InfiniBand partition, or connect by hand.");
        }
        OptionalInt chosen = new QpAttributes(attributes).gidIndex();
        if (options.gidIndex != QpOptions.UNSET && chosen.orElse(options.gidIndex) != options.gidIndex) {
            throw new IllegalArgumentException(
                    "rdma_cm has chosen GID index " + chosen.orElseThrow() + " for this address, not "
                            + options.gidIndex + ". Choose the address with CmOptions.source, or connect by hand.");
        }
    }

    private void setRetries(MemorySegment attributes, int defaultTimeout) {
        ibv_qp_attr.timeout(attributes, (byte) options.ackTimeout().orElse(defaultTimeout));
        ibv_qp_attr.retry_cnt(attributes, (byte) options.retryCount);
        ibv_qp_attr.rnr_retry(attributes, (byte) options.receiverRetryCount);
    }

    private int ifReliable(int mask) {
        return transport == Transport.RC ? mask : 0;
    }

    private static void check(NativeResult result, QpState state) {
        Failures.check(result, "The queue pair could not enter " + state + ". " + Failures.SEE_KERNEL_LOG);
    }

    /** The function fills the attributes and returns their mask. */
    private NativeResult modify(QpState state, ToIntFunction<MemorySegment> describe) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.qp_state(attributes, state.code);
            int mask = describe.applyAsInt(attributes) | ibverbs_h.IBV_QP_STATE();
            return NativeFunction.MODIFY_QP.call(handle, attributes.address(), mask);
        }
    }
}
