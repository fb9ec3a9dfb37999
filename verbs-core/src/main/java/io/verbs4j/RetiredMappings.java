package io.verbs4j;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Memory of closed regions that a provider may still write to. mlx5 delivers a small read inside its completion and
 * copies it to the buffer's raw address while polling, whether or not that is still registered.
 */
final class RetiredMappings {
    private record Claim(ReadLedger ledger, long readsPosted) {}

    private record Retired(Mapping mapping, List<Claim> claims) {}

    private final List<Retired> retired = new ArrayList<>();

    /** Unmaps now, or once every read that these queue pairs have outstanding is polled. */
    void retire(Mapping mapping, Collection<RcQueuePair> queuePairs) {
        List<Claim> claims = new ArrayList<>();
        for (RcQueuePair queuePair : queuePairs) {
            ReadLedger ledger = queuePair.sends.reads;
            long posted = ledger.posted();
            if (!ledger.settledUpTo(posted)) {
                claims.add(new Claim(ledger, posted));
            }
        }
        if (!claims.isEmpty()) {
            mapping.discardPages();
        }
        retired.add(new Retired(mapping, claims));
        unmapSettled();
    }

    void unmapSettled() {
        List<Retired> candidates = List.copyOf(retired);
        retired.clear();
        for (Retired each : candidates) {
            if (settled(each.claims())) {
                each.mapping().unmap();
            } else {
                retired.add(each);
            }
        }
    }

    private static boolean settled(List<Claim> claims) {
        for (Claim claim : claims) {
            if (!claim.ledger().settledUpTo(claim.readsPosted())) {
                return false;
            }
        }
        return true;
    }
}
