package io.verbs4j;

/** The protocol that a GID table entry selects. Both ends must use the same one. */
public enum GidType {
    /** InfiniBand's own global routing. */
    INFINIBAND,
    /** RoCE v1: plain Ethernet frames, which no router forwards. */
    ROCE_V1,
    /** RoCE v2: UDP over IP. */
    ROCE_V2
}
