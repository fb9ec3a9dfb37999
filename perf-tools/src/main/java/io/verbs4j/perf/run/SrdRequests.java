package io.verbs4j.perf.run;

import io.verbs4j.AddressHandle;
import io.verbs4j.Batch;
import io.verbs4j.SendFlags;
import io.verbs4j.SrdQueuePair;
import io.verbs4j.SrdSendBatch;
import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.plan.Verb;
import java.util.Objects;

/** The requests of an SRD queue pair. They take no flags: each is signaled, and the library makes a send inline if it fits. */
final class SrdRequests extends Requests {
    private final SrdQueuePair queuePair;
    private final AddressHandle peer;
    private final Verb verb;

    SrdRequests(WorkerResources.ConnectedQp qp, Verb verb) {
        super(qp);
        this.verb = verb;
        queuePair = (SrdQueuePair) qp.queuePair();
        peer = Objects.requireNonNull(qp.destination());
    }

    @Override
    boolean post(long id, int at, int size, SendFlags flags) {
        return switch (verb) {
            case SEND -> queuePair.send(id, local, base + at, size, peer);
            case SEND_WITH_IMMEDIATE -> queuePair.sendWithImmediate(id, local, base + at, size, peer, 0);
            case WRITE -> queuePair.write(id, local, base + at, size, peer, remote, at);
            case WRITE_WITH_IMMEDIATE -> queuePair.writeWithImmediate(id, local, base + at, size, peer, remote, at, 0);
            case READ -> queuePair.read(id, local, base + at, size, peer, remote, at);
            case CMP_AND_SWAP, FETCH_AND_ADD -> throw noAtomics();
        };
    }

    @Override
    Batch newBatch(int capacity) {
        return queuePair.newSendBatch(capacity);
    }

    @Override
    void stage(Batch batch, long id, int at, int size, boolean inline, boolean signaled) {
        SrdSendBatch list = (SrdSendBatch) batch;
        switch (verb) {
            case SEND -> list.send(id, local, base + at, size, peer);
            case SEND_WITH_IMMEDIATE -> list.sendWithImmediate(id, local, base + at, size, peer, 0);
            case WRITE -> list.write(id, local, base + at, size, peer, remote, at);
            case WRITE_WITH_IMMEDIATE -> list.writeWithImmediate(id, local, base + at, size, peer, remote, at, 0);
            case READ -> list.read(id, local, base + at, size, peer, remote, at);
            case CMP_AND_SWAP, FETCH_AND_ADD -> throw noAtomics();
        }
    }

    private static IllegalStateException noAtomics() {
        return new IllegalStateException("SRD has no atomics.");
    }
}
