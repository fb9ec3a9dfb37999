package io.verbs4j;

/** What a port's cable speaks. In C this is {@code ibv_port_attr.link_layer}. */
public enum LinkLayer {
    /** InfiniBand, which addresses peers by LID. In C this is {@code IBV_LINK_LAYER_INFINIBAND}. */
    INFINIBAND,
    /** Ethernet, where RoCE and EFA address peers by GID. In C this is {@code IBV_LINK_LAYER_ETHERNET}. */
    ETHERNET
}
