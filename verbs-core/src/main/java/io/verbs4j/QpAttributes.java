package io.verbs4j;

import io.verbs4j.internal.ibverbs.ibv_ah_attr;
import io.verbs4j.internal.ibverbs.ibv_global_route;
import io.verbs4j.internal.ibverbs.ibv_qp_attr;
import io.verbs4j.internal.ibverbs.ibverbs_h;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What the device holds for a queue pair at one moment. Values that its type or state lacks are 0. Immutable. In C this
 * is {@code ibv_qp_attr}.
 */
public final class QpAttributes {
    /** What to ask the device for. */
    static final int MASK = ibverbs_h.IBV_QP_STATE()
            | ibverbs_h.IBV_QP_AV()
            | ibverbs_h.IBV_QP_PATH_MTU()
            | ibverbs_h.IBV_QP_DEST_QPN()
            | ibverbs_h.IBV_QP_MAX_QP_RD_ATOMIC()
            | ibverbs_h.IBV_QP_MAX_DEST_RD_ATOMIC()
            | ibverbs_h.IBV_QP_TIMEOUT()
            | ibverbs_h.IBV_QP_RETRY_CNT()
            | ibverbs_h.IBV_QP_MIN_RNR_TIMER()
            | ibverbs_h.IBV_QP_PKEY_INDEX();

    /** An EFA refuses a question about anything else that is here. */
    static final int SRD_MASK = ibverbs_h.IBV_QP_STATE() | ibverbs_h.IBV_QP_PKEY_INDEX();

    private final QpState state;
    private final int mtu;
    private final int peerNumber;
    private final int outgoingReads;
    private final int incomingReads;
    private final int ackTimeout;
    private final int retryCount;
    private final int receiverRetryDelay;
    private final int partitionKeyIndex;
    private final int serviceLevel;
    private final int trafficClass;
    private final int gidIndex;

    QpAttributes(MemorySegment attributes) {
        state = QpState.of(ibv_qp_attr.qp_state(attributes));
        mtu = ibv_qp_attr.path_mtu(attributes);
        peerNumber = ibv_qp_attr.dest_qp_num(attributes);
        outgoingReads = Byte.toUnsignedInt(ibv_qp_attr.max_rd_atomic(attributes));
        incomingReads = Byte.toUnsignedInt(ibv_qp_attr.max_dest_rd_atomic(attributes));
        ackTimeout = ibv_qp_attr.timeout(attributes);
        retryCount = ibv_qp_attr.retry_cnt(attributes);
        receiverRetryDelay = ibv_qp_attr.min_rnr_timer(attributes);
        partitionKeyIndex = Short.toUnsignedInt(ibv_qp_attr.pkey_index(attributes));
        MemorySegment path = ibv_qp_attr.ah_attr(attributes);
        MemorySegment route = ibv_ah_attr.grh(path);
        serviceLevel = ibv_ah_attr.sl(path);
        trafficClass = Byte.toUnsignedInt(ibv_global_route.traffic_class(route));
        gidIndex = ibv_ah_attr.is_global(path) == 0 ? -1 : Byte.toUnsignedInt(ibv_global_route.sgid_index(route));
    }

    /** {@return the state, which shows failures too} In C this is {@code ibv_qp_attr.qp_state}. */
    public QpState state() {
        return state;
    }

    /** {@return the connection's MTU; empty if there is no connection} In C this is {@code ibv_qp_attr.path_mtu}. */
    public Optional<Mtu> mtu() {
        return mtu == 0 || peerNumber == 0 ? Optional.empty() : Optional.of(Mtu.ofCode(mtu));
    }

    /** {@return the number of the peer's queue pair} In C this is {@code ibv_qp_attr.dest_qp_num}. */
    public int peerNumber() {
        return peerNumber;
    }

    /** {@return how many reads and atomics it may have in flight} In C this is {@code ibv_qp_attr.max_rd_atomic}. */
    public int outgoingReads() {
        return outgoingReads;
    }

    /**
     * {@return how many of the peer's reads and atomics it serves at once} In C this is
     * {@code ibv_qp_attr.max_dest_rd_atomic}.
     */
    public int incomingReads() {
        return incomingReads;
    }

    /** {@return the exponent of {@link QpOptions#ackTimeout}} In C this is {@code ibv_qp_attr.timeout}. */
    public int ackTimeout() {
        return ackTimeout;
    }

    /** {@return the count of {@link QpOptions#retryCount}} In C this is {@code ibv_qp_attr.retry_cnt}. */
    public int retryCount() {
        return retryCount;
    }

    /** {@return the connection's service level} In C this is {@code ibv_qp_attr.ah_attr.sl}. */
    public int serviceLevel() {
        return serviceLevel;
    }

    /** {@return the connection's traffic class} In C this is {@code ibv_qp_attr.ah_attr.grh.traffic_class}. */
    public int trafficClass() {
        return trafficClass;
    }

    /**
     * {@return the slot of the connection's source GID; empty if it is addressed by LID} In C this is
     * {@code ibv_qp_attr.ah_attr.grh.sgid_index}.
     */
    public OptionalInt gidIndex() {
        return gidIndex < 0 ? OptionalInt.empty() : OptionalInt.of(gidIndex);
    }

    /** {@return the code of {@link QpOptions#receiverRetryDelay(int)}} In C this is {@code ibv_qp_attr.min_rnr_timer}. */
    public int receiverRetryDelay() {
        return receiverRetryDelay;
    }

    /** {@return the slot of its partition key} In C this is {@code ibv_qp_attr.pkey_index}. */
    public int partitionKeyIndex() {
        return partitionKeyIndex;
    }

    @Override
    public String toString() {
        return "QpAttributes[state=" + state + ", peerNumber=" + peerNumber + ", mtu="
                + mtu().map(Mtu::bytes).orElse(0) + ", ackTimeout=" + ackTimeout + ", retryCount=" + retryCount + "]";
    }
}
