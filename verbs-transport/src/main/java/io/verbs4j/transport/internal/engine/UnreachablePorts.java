package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.wire.Hello;
import io.verbs4j.transport.internal.wire.PortPairing;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Remembers for a minute which pairs of ports did not work, since finding that out takes a second or more. Only engines call it. */
final class UnreachablePorts {
    private static final long LIFETIME_NANOS = TimeUnit.MINUTES.toNanos(1);

    private record Peer(InetAddress address, List<Hello.PortOffer> ports) {}

    private record Entry(long foundAt, Set<PortPairing.Pair> pairs) {}

    private final Map<Peer, Entry> entries = new HashMap<>();

    synchronized Set<PortPairing.Pair> of(InetAddress peer, Hello hello, long time) {
        entries.values().removeIf(entry -> time - entry.foundAt > LIFETIME_NANOS);
        Entry entry = entries.get(new Peer(peer, hello.ports()));
        return entry == null ? Set.of() : entry.pairs;
    }

    /** Call it only if some other pair worked, or a short outage would keep every later attempt from trying at all. */
    synchronized void remember(InetAddress peer, Hello hello, Set<PortPairing.Pair> pairs, long time) {
        if (!pairs.isEmpty()) {
            entries.put(new Peer(peer, hello.ports()), new Entry(time, Set.copyOf(pairs)));
        }
    }
}
