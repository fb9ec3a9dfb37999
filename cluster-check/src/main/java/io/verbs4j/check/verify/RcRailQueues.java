package io.verbs4j.check.verify;

import io.verbs4j.Batch;
import io.verbs4j.Ece;
import io.verbs4j.MemoryRegion;
import io.verbs4j.Operation;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpAddress;
import io.verbs4j.QpOptions;
import io.verbs4j.RcQueuePair;
import io.verbs4j.RemoteRegion;
import io.verbs4j.SendBatch;
import io.verbs4j.SendRequest;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A rail's reliable connections. Only the last request of a list is signaled. */
final class RcRailQueues implements RailQueues {
    /** The retries of the tools, so that a rail passes here if it passes there. */
    private static final int RETRIES = 7;

    private final List<RcQueuePair> queuePairs;
    private final MemoryRegion memory;
    private final int halfBytes;
    private @Nullable RemoteRegion remote;

    RcRailQueues(ProtectionDomain domain, QpOptions options, MemoryRegion memory, RailEndpoint.Spec spec) {
        this.memory = memory;
        halfBytes = spec.halfBytes();
        QpOptions own = options.operations(Operation.WRITE, Operation.READ).retryCount(RETRIES);
        queuePairs = Stream.generate(() -> domain.createRcQueuePair(own))
                .limit(spec.queuePairs())
                .toList();
    }

    @Override
    public List<QpAddress> addresses() {
        return queuePairs.stream().map(RcQueuePair::localAddress).toList();
    }

    @Override
    public Optional<Ece> ece() {
        return queuePairs.getFirst().ece();
    }

    @Override
    public void connect(List<QpAddress> peers, RemoteRegion region, @Nullable Ece peerEce) {
        remote = region;
        for (int index = 0; index < queuePairs.size(); index++) {
            if (peerEce != null) {
                queuePairs.get(index).acceptEce(peerEce);
            }
            queuePairs.get(index).connect(peers.get(index));
        }
    }

    @Override
    public Batch prepare(int index, Work work) {
        SendBatch list = queuePairs.get(index).newSendBatch(work.times());
        for (int request = 1; request < work.times(); request++) {
            stage(list, index, work);
        }
        stage(list, index, work).signaled();
        return list;
    }

    private SendRequest stage(SendBatch list, long id, Work work) {
        RemoteRegion peer = Objects.requireNonNull(remote);
        return work.operation() == Operation.WRITE
                ? list.write(id, memory, work.offset(), work.length(), peer, halfBytes + work.offset())
                : list.read(id, memory, halfBytes + work.offset(), work.length(), peer, work.offset());
    }

    @Override
    public int completionsOf(int requests) {
        return 1;
    }
}
