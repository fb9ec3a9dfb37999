package io.verbs4j.perf.link;

import io.verbs4j.AddressHandle;
import io.verbs4j.CompletionQueue;
import io.verbs4j.QueuePair;
import io.verbs4j.Receiver;
import io.verbs4j.RemoteRegion;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one thread drives.
 *
 * @param receiveDepth how many receives to keep posted for each path; 0 on a side without any
 */
public record WorkerResources(
        EndpointSpec spec, CompletionQueue completions, List<Pairing> pairings, int receiveDepth) {
    /** A connected queue pair with its slots, and the peer's slot or address. */
    public record Pairing(
            QueuePair queuePair,
            Receiver receiver,
            Slot local,
            Slot target,
            RemoteRegion remote,
            @Nullable AddressHandle destination) {}
}
