package io.verbs4j;

/** The protocol that a GID table entry selects. Both ends must use the same one. In C this is {@code ibv_gid_type}. */
public enum GidType {
    /** InfiniBand's own global routing. In C this is {@code IBV_GID_TYPE_IB}. */
    INFINIBAND,
    /** RoCE v1: plain Ethernet frames, which no router forwards. In C this is {@code IBV_GID_TYPE_ROCE_V1}. */
    ROCE_V1,
    /** RoCE v2: UDP over IP. In C this is {@code IBV_GID_TYPE_ROCE_V2}. */
    ROCE_V2
}
