package io.verbs4j.transport.internal.engine;

import java.util.Map;
import java.util.TreeMap;

/** The identities of the grants that the peer has revoked. They are kept as runs, so only its live grants take memory. */
final class RevokedGrants {
    /** The last identity of each run, by its first. */
    private final TreeMap<Long, Long> runs = new TreeMap<>();

    private long highest;

    /** The last identity that was found to be live. Asking for it again allocates nothing. */
    private long knownLive;

    boolean contains(long id) {
        if (id > highest || id == knownLive) {
            return false;
        }
        Map.Entry<Long, Long> run = runs.floorEntry(id);
        boolean revoked = run != null && id <= run.getValue();
        knownLive = revoked ? knownLive : id;
        return revoked;
    }

    /** Returns false if it was there already, or if the peer has more live grants than it may have. */
    boolean add(long id) {
        if (id < 1 || contains(id)) {
            return false;
        }
        Map.Entry<Long, Long> before = runs.floorEntry(id);
        Long lastAfter = runs.remove(id + 1);
        runs.put(
                before != null && before.getValue() == id - 1 ? before.getKey() : id,
                lastAfter == null ? id : lastAfter);
        highest = Math.max(highest, id);
        knownLive = 0;
        return runs.size() <= Grants.MAX_OPEN + 1;
    }
}
