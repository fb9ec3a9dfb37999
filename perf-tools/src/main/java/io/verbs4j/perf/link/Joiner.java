package io.verbs4j.perf.link;

import io.verbs4j.AddressHandle;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpOptions;
import io.verbs4j.QueuePair;
import org.jspecify.annotations.Nullable;

/** Creates a test's queue pairs and connects them through rdma_cm, as -R asks. */
public interface Joiner extends AutoCloseable {
    /** Returns the next queue pair, which can then reach the peer's of the same index. */
    QueuePair join(ProtectionDomain domain, QpOptions options);

    /** Returns where datagrams go, or null if this side sends none. */
    default @Nullable AddressHandle destination() {
        return null;
    }

    /** Closes what rdma_cm made. */
    @Override
    void close();
}
