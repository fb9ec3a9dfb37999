package io.verbs4j.internal.runtime;

import java.util.ArrayList;
import java.util.List;

/**
 * Memory of closed regions that a provider may still write to. mlx5 delivers a small receive inside its
 * completion and copies it to the buffer's raw address while polling, whether or not that is still registered.
 */
public final class DeferredUnmapper {
    private record Claim(InFlightCounter inFlight, long posted) {}

    private record Waiting(Runnable unmap, List<Claim> claims) {}

    private final List<Waiting> waiting = new ArrayList<>();

    /** Unmaps now, or once the receives that these counters have outstanding are polled; until then the pages are discarded. */
    public void retire(Runnable discardPages, Runnable unmap, List<InFlightCounter> counters) {
        List<Claim> claims = new ArrayList<>();
        for (InFlightCounter inFlight : counters) {
            long posted = inFlight.posted();
            if (!inFlight.settledUpTo(posted)) {
                claims.add(new Claim(inFlight, posted));
            }
        }
        if (!claims.isEmpty()) {
            discardPages.run();
        }
        waiting.add(new Waiting(unmap, claims));
        unmapSettled();
    }

    public void unmapSettled() {
        List<Waiting> candidates = List.copyOf(waiting);
        waiting.clear();
        for (Waiting each : candidates) {
            if (settled(each.claims())) {
                each.unmap().run();
            } else {
                waiting.add(each);
            }
        }
    }

    private static boolean settled(List<Claim> claims) {
        for (Claim claim : claims) {
            if (!claim.inFlight().settledUpTo(claim.posted())) {
                return false;
            }
        }
        return true;
    }
}
