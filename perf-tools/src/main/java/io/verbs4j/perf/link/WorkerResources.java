package io.verbs4j.perf.link;

import io.verbs4j.AddressHandle;
import io.verbs4j.CompletionQueue;
import io.verbs4j.QueuePair;
import io.verbs4j.Receiver;
import io.verbs4j.RemoteRegion;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The queue pairs that one worker thread posts to, and the completion queue that it polls.
 *
 * @param receiveDepth how many receives to keep posted for each queue pair; 0 on a side that receives nothing
 */
public record WorkerResources(
        EndpointSpec spec, CompletionQueue completions, List<ConnectedQp> queuePairs, int receiveDepth) {
    /**
     * A queue pair that is ready to send, with the buffers at both ends.
     *
     * @param receiver where its receives are posted: the queue pair itself, or a shared receive queue (SRQ)
     * @param local the slot that our requests send from or read into
     * @param target the slot that the peer's requests reach
     * @param remote the peer's target slot
     * @param destination the peer's address under UD and SRD; null under RC and UC, and on a side of UD that only receives
     */
    public record ConnectedQp(
            QueuePair queuePair,
            Receiver receiver,
            Slot local,
            Slot target,
            RemoteRegion remote,
            @Nullable AddressHandle destination,
            boolean onSecondPort) {}
}
