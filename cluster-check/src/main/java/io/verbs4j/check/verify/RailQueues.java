package io.verbs4j.check.verify;

import io.verbs4j.Batch;
import io.verbs4j.Ece;
import io.verbs4j.Operation;
import io.verbs4j.QpAddress;
import io.verbs4j.RemoteRegion;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The queue pairs of a {@link RailEndpoint}, which are of the reliable type that its device has. */
sealed interface RailQueues permits RcRailQueues, SrdRailQueues {
    /**
     * A range of the endpoints' halves, and how many times a list moves it.
     *
     * @param operation a write or a send from our source to the peer's target, or a read from the peer's source to our target
     */
    record Work(Operation operation, long offset, int length, int times) {}

    List<QpAddress> addresses();

    Optional<Ece> ece();

    void connect(List<QpAddress> peers, RemoteRegion region, @Nullable Ece peerEce);

    /** Returns a list for one queue pair. Its completions have that one's index as their identifier. */
    Batch prepare(int index, Work work);

    /** Returns how many completions a list of so many requests has. */
    int completionsOf(int requests);
}
