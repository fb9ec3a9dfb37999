package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.nic.LinkQueue;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.wire.PortOffer;

/** What one engine has on one port. */
final class EnginePort {
    /** Its place in the lists of the engine and of the hello. */
    final int index;

    final Nic nic;
    final LinkQueue queue;
    final WindowPool windows;

    /** The port as the engine's connections know it. */
    PortOffer offer;

    EnginePort(int index, Nic nic, LinkQueue queue, WindowPool windows) {
        this.index = index;
        this.nic = nic;
        this.queue = queue;
        this.windows = windows;
        offer = nic.offer();
    }

    /** Takes what the port is now, and returns whether anything has happened to it. */
    @SuppressWarnings("ReferenceEquality") // A port that has been reset may look as it did before.
    boolean refresh() {
        PortOffer before = offer;
        offer = nic.offer();
        return offer != before;
    }
}
