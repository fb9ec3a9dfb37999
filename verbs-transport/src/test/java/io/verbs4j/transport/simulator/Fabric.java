package io.verbs4j.transport.simulator;

import io.verbs4j.transport.internal.nic.RequestLimits;
import java.util.ArrayList;
import java.util.List;

/** The switches between the hosts, and what their NICs have in common. Ports with the same number reach each other. */
final class Fabric {
    final int rails;
    final RequestLimits limits;

    /** How long a NIC waits for an answer before it gives up. */
    final long retryTime;

    /** How many bindings of a window it takes for its key to come again. mlx5 takes 256. */
    final int keyPeriod;

    /** How much later than its completion a payload may land. */
    final long longestLanding;

    final List<SimulatedLink> links = new ArrayList<>();

    Fabric(World world) {
        rails = 1 + world.random.nextInt(3);
        limits = world.chance(0.25)
                ? new RequestLimits(2048, 1024, true)
                : new RequestLimits((int) world.spread(1024, 1 << 16) & -8, (int) world.spread(1024, 1 << 16), false);
        retryTime = world.spread(50 * World.MILLISECOND, World.SECOND);
        keyPeriod = world.oneOf(List.of(1, 2, 4, 256));
        longestLanding = world.spread(World.MICROSECOND, 50 * World.MILLISECOND);
    }
}
