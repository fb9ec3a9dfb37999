package io.verbs4j.transport.internal.wire;

/**
 * Which of a host's ports suit some memory. Each set has the bit {@code 1 << index} for a port.
 *
 * @param reaching those whose NICs can reach it
 * @param nearest those of them that are nearest to it
 */
public record PortSets(int reaching, int nearest) {
    /** Host memory is near to all. */
    public static final PortSets ALL = new PortSets(-1, -1);

    public static boolean contains(int set, int port) {
        return (set & 1 << port) != 0;
    }
}
