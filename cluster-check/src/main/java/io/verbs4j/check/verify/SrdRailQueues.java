package io.verbs4j.check.verify;

import io.verbs4j.AddressHandle;
import io.verbs4j.Batch;
import io.verbs4j.Ece;
import io.verbs4j.MemoryRegion;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpAddress;
import io.verbs4j.QpOptions;
import io.verbs4j.RemoteRegion;
import io.verbs4j.SrdQueuePair;
import io.verbs4j.SrdSendBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A rail's queue pairs on EFA, each of which talks to its like on the peer. Every request has a completion. */
final class SrdRailQueues implements RailQueues {
    final List<SrdQueuePair> queuePairs;

    private final List<AddressHandle> handles = new ArrayList<>();
    private final MemoryRegion memory;
    private final int halfBytes;
    private @Nullable RemoteRegion remote;

    SrdRailQueues(ProtectionDomain domain, QpOptions options, MemoryRegion memory, RailEndpoint.Spec spec) {
        this.memory = memory;
        halfBytes = spec.halfBytes();
        queuePairs = Stream.generate(() -> domain.createSrdQueuePair(options))
                .limit(spec.queuePairs())
                .toList();
    }

    @Override
    public List<QpAddress> addresses() {
        return queuePairs.stream().map(SrdQueuePair::localAddress).toList();
    }

    @Override
    public Optional<Ece> ece() {
        return Optional.empty();
    }

    /** The handles also let the peer read and write here. */
    @Override
    public void connect(List<QpAddress> peers, RemoteRegion region, @Nullable Ece peerEce) {
        remote = region;
        for (int index = 0; index < queuePairs.size(); index++) {
            handles.add(queuePairs.get(index).createAddressHandle(peers.get(index)));
        }
    }

    @Override
    public Batch prepare(int index, Work work) {
        SrdSendBatch list = queuePairs.get(index).newSendBatch(work.times());
        AddressHandle to = handles.get(index);
        RemoteRegion peer = Objects.requireNonNull(remote);
        for (int request = 0; request < work.times(); request++) {
            switch (work.operation()) {
                case WRITE ->
                    list.write(index, memory, work.offset(), work.length(), to, peer, halfBytes + work.offset());
                case READ ->
                    list.read(index, memory, halfBytes + work.offset(), work.length(), to, peer, work.offset());
                default -> list.send(index, memory, work.offset(), work.length(), to);
            }
        }
        return list;
    }

    @Override
    public int completionsOf(int requests) {
        return requests;
    }
}
