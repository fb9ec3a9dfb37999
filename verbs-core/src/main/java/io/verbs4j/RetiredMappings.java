package io.verbs4j;

import java.util.ArrayList;
import java.util.List;

/**
 * Memory of closed regions that a provider may still write to. mlx5 delivers a small receive inside its
 * completion and copies it to the buffer's raw address while polling, whether or not that is still registered.
 */
final class RetiredMappings {
    private record Claim(Tally tally, long posted) {}

    private record Retired(Mapping mapping, List<Claim> claims) {}

    private final List<Retired> retired = new ArrayList<>();

    /** Unmaps now, or once whatever these tallies have outstanding is polled. */
    void retire(Mapping mapping, List<Tally> tallies) {
        List<Claim> claims = new ArrayList<>();
        for (Tally tally : tallies) {
            long posted = tally.posted();
            if (!tally.settledUpTo(posted)) {
                claims.add(new Claim(tally, posted));
            }
        }
        if (!claims.isEmpty()) {
            mapping.discardPages().run();
        }
        retired.add(new Retired(mapping, claims));
        unmapSettled();
    }

    void unmapSettled() {
        List<Retired> candidates = List.copyOf(retired);
        retired.clear();
        for (Retired each : candidates) {
            if (settled(each.claims())) {
                each.mapping().unmap().run();
            } else {
                retired.add(each);
            }
        }
    }

    private static boolean settled(List<Claim> claims) {
        for (Claim claim : claims) {
            if (!claim.tally().settledUpTo(claim.posted())) {
                return false;
            }
        }
        return true;
    }
}
