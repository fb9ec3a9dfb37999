package io.verbs4j.perf.fabric;

import java.util.ArrayList;
import java.util.List;

/** A round-robin tournament: each round's pairs are disjoint, and all rounds together hold each pair once. */
public record Rounds(int hosts, int count) {
    /** The lower rank listens. */
    public record Pair(int low, int high) {}

    /** Takes an evenly spread sample of the rounds, if fewer are wanted than there are. */
    public static Rounds of(int hosts, int wanted) {
        return new Rounds(hosts, Math.min(wanted, circle(hosts)));
    }

    /** How many rounds there are in all: an odd number of seats, round which everyone but the last moves. */
    private static int circle(int hosts) {
        return hosts % 2 == 0 ? hosts - 1 : hosts;
    }

    public long pairs() {
        return (long) count * (hosts / 2);
    }

    public List<Pair> round(int index) {
        int seats = circle(hosts);
        int turn = (int) ((long) index * seats / count);
        List<Pair> pairs = new ArrayList<>();
        if (seats < hosts) {
            pairs.add(new Pair(turn, hosts - 1));
        }
        for (int distance = 1; distance <= seats / 2; distance++) {
            int one = (turn + distance) % seats;
            int other = Math.floorMod(turn - distance, seats);
            pairs.add(new Pair(Math.min(one, other), Math.max(one, other)));
        }
        return pairs;
    }
}
