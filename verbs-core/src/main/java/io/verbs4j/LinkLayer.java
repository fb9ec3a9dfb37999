package io.verbs4j;

/** What a port's cable speaks. */
public enum LinkLayer {
    /** InfiniBand, which addresses peers by LID. */
    INFINIBAND,
    /** Ethernet, where RoCE addresses peers by GID. */
    ETHERNET
}
