package io.verbs4j.perf.fabric;

import java.util.ArrayList;
import java.util.List;

/**
 * Round-robin pairing by the circle method. No host is in two pairs of one round, and all rounds together hold each pair
 * once.
 */
record Rounds(int hosts, int count) {
    /** Two ranks. The higher one connects to the lower. */
    record Pair(int low, int high) {
        static Pair of(int one, int other) {
            return new Pair(Math.min(one, other), Math.max(one, other));
        }
    }

    /** Takes an evenly spread sample of the rounds, if fewer are wanted than there are. */
    static Rounds of(int hosts, int wanted) {
        return new Rounds(hosts, Math.min(wanted, circleSize(hosts)));
    }

    /** The number of hosts on the circle, which is odd and equals the number of rounds. A further host is in the centre. */
    private static int circleSize(int hosts) {
        return hosts % 2 == 0 ? hosts - 1 : hosts;
    }

    long pairs() {
        return (long) count * (hosts / 2);
    }

    List<Pair> round(int index) {
        int size = circleSize(hosts);
        int turn = (int) ((long) index * size / count);
        List<Pair> pairs = new ArrayList<>();
        if (size < hosts) {
            pairs.add(new Pair(turn, hosts - 1));
        }
        for (int distance = 1; distance <= size / 2; distance++) {
            int one = (turn + distance) % size;
            int other = Math.floorMod(turn - distance, size);
            pairs.add(Pair.of(one, other));
        }
        return pairs;
    }
}
