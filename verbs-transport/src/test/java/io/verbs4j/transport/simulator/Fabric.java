package io.verbs4j.transport.simulator;

import io.verbs4j.transport.internal.nic.RequestLimits;
import io.verbs4j.transport.internal.wire.RailKeys;
import java.util.ArrayList;
import java.util.List;

/** The switches between the hosts, and what their NICs have in common. */
final class Fabric {
    /** How many planes there are. Every host has a port in plane 0. */
    final int planes;

    /** Whether all ports reach each other. Otherwise only those of one plane do. */
    final boolean isFlat;

    /** How long a NIC waits for an answer before it gives up. */
    final long retryTime;

    /** How many bindings of a window it takes for its key to come again. mlx5 takes 256. */
    final int keyPeriod;

    /** How much later than its completion a payload may land. */
    final long longestLanding;

    final List<SimulatedLink> links = new ArrayList<>();

    private final World world;
    private final boolean isSoftware;
    private final boolean isPartitioned;

    Fabric(World world) {
        this(
                world,
                1 + world.random.nextInt(3),
                world.chance(0.3),
                world.spread(50 * World.MILLISECOND, 3 * World.SECOND));
    }

    Fabric(World world, int planes, boolean isFlat, long retryTime) {
        this.world = world;
        this.planes = planes;
        this.isFlat = isFlat;
        this.retryTime = retryTime;
        isSoftware = world.chance(0.25);
        isPartitioned = world.chance(0.3);
        keyPeriod = world.oneOf(List.of(1, 2, 4, 256));
        longestLanding = world.spread(World.MICROSECOND, 50 * World.MILLISECOND);
    }

    /** Returns the ports of a new host, in any order, of any make, and with some planes missing. */
    List<Card> anyCards() {
        List<Card> cards = new ArrayList<>();
        for (int plane = 0; plane < planes; plane++) {
            if (plane == 0 || world.chance(0.9)) {
                Card card = Card.plain(plane)
                        .withGbps(world.chance(0.15) ? 100 : 400)
                        .withLanes(world.chance(0.1) ? 2 : 1)
                        .withPartitions(
                                isPartitioned
                                        ? List.of(0x7fff, 0x8001 + cards.size() + world.random.nextInt(99), 0x9234)
                                        : List.of(0xffff))
                        .withGpuDistance(
                                plane > 0 && world.chance(0.2) ? RailKeys.OUT_OF_REACH : world.random.nextInt(2))
                        .withLimits(anyLimits());
                cards.add(world.chance(0.8) ? cards.size() : 0, card);
            }
        }
        return cards;
    }

    private RequestLimits anyLimits() {
        long piece = world.chance(0.3) ? 4096 << world.random.nextInt(4) : 1 << 30;
        boolean windows = world.chance(0.7);
        return isSoftware
                ? new RequestLimits(2048, 1024, piece, windows, windows, Card.PATIENCE)
                : new RequestLimits(
                        (int) world.spread(1024, 1 << 16) & -8,
                        (int) world.spread(1024, 1 << 16),
                        piece,
                        windows,
                        false,
                        Card.PATIENCE);
    }
}
