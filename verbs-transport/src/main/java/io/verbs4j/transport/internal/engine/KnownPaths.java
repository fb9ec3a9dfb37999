package io.verbs4j.transport.internal.engine;

import io.verbs4j.internal.ports.PortPairing;
import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.TimeUnit;

/** Remembers for a minute which pairs of ports have worked, so that further connections to a peer need no search. Thread-safe. */
final class KnownPaths {
    static final long LIFETIME_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** A host, and the ports that it offers. */
    record Peer(InetAddress address, List<String> ports) {}

    private record Entry(long madeAt, Map<PortPairing.Pair, Boolean> worked) {}

    /** The oldest comes first. */
    private final SequencedMap<Peer, Entry> entries = new LinkedHashMap<>();

    /** Returns for each pair that has been tried whether it worked. */
    synchronized Map<PortPairing.Pair, Boolean> of(Peer peer, long time) {
        expire(time);
        Entry entry = entries.get(peer);
        return entry == null ? Map.of() : new LinkedHashMap<>(entry.worked);
    }

    synchronized boolean hasFailed(Peer peer, PortPairing.Pair pair) {
        Entry entry = entries.get(peer);
        return entry != null && !entry.worked.getOrDefault(pair, true);
    }

    synchronized void remember(Peer peer, PortPairing.Pair pair, boolean worked, long time) {
        expire(time);
        entries.computeIfAbsent(peer, _ -> new Entry(time, new LinkedHashMap<>()))
                .worked
                .put(pair, worked);
    }

    private void expire(long time) {
        while (!entries.isEmpty() && time - entries.firstEntry().getValue().madeAt > LIFETIME_NANOS) {
            entries.pollFirstEntry();
        }
    }
}
