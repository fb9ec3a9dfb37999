package io.verbs4j.transport.internal.wire;

/**
 * How one end of a link sends its packets.
 *
 * @param partition a key of the partition that both ends are in
 * @param gidIndex the slot of its own GID, or {@link #BY_LID}
 */
public record Route(int partition, int gidIndex) {
    /** It stands for no GID, as on most InfiniBand fabrics. */
    public static final int BY_LID = -1;
}
