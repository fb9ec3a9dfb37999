package io.verbs4j.internal.ports;

import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** The rules of InfiniBand's partitions. Two ports talk only within one, and only if at least one of them is a full member. */
public final class Partitions {
    /** The bit of a key that marks a full member. The other bits name the partition. */
    public static final int FULL_MEMBER = 0x8000;

    private Partitions() {}

    /**
     * Returns a key of the first partition in which both ports are full members, or else of the first in which one of them is.
     * For example, two ports with the table 7fff, 9234 get 9234.
     */
    public static OptionalInt common(List<Integer> ours, List<Integer> theirs) {
        Stream<Integer> bothFull = ours.stream().filter(key -> key > FULL_MEMBER && theirs.contains(key));
        Stream<Integer> oneFull =
                ours.stream().filter(key -> (key & ~FULL_MEMBER) != 0 && theirs.contains(key ^ FULL_MEMBER));
        return Stream.concat(bothFull, oneFull)
                .mapToInt(key -> key | FULL_MEMBER)
                .findFirst();
    }

    /** Returns a table in hexadecimal, such as [0x7fff, 0x9234]. */
    public static String describe(List<Integer> keys) {
        return keys.stream()
                .map(key -> "0x" + Integer.toHexString(key))
                .toList()
                .toString();
    }

    public static boolean areSame(int key, int other) {
        return (key | FULL_MEMBER) == (other | FULL_MEMBER);
    }
}
