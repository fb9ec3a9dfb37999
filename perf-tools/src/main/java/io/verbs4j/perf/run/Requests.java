package io.verbs4j.perf.run;

import io.verbs4j.AddressHandle;
import io.verbs4j.Batch;
import io.verbs4j.ConnectedQueuePair;
import io.verbs4j.ConnectedSendBatch;
import io.verbs4j.MemoryRegion;
import io.verbs4j.RcQueuePair;
import io.verbs4j.RemoteRegion;
import io.verbs4j.SendBatch;
import io.verbs4j.SendFlags;
import io.verbs4j.SendRequest;
import io.verbs4j.UdQueuePair;
import io.verbs4j.UdSendBatch;
import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.plan.Verb;
import java.util.Objects;

/** Posts or stages one verb on one queue pair. A run has one subclass, so the compiler sees through these calls. */
abstract class Requests {
    final MemoryRegion local;
    final long base;
    final RemoteRegion remote;

    private Requests(WorkerResources.Pairing pairing) {
        local = pairing.local().region();
        base = pairing.local().offset();
        remote = pairing.remote();
    }

    /** Posts a message that starts so far into both slots. Returns false if the queue is full. */
    abstract boolean post(long id, int at, int size, SendFlags flags);

    abstract Batch newBatch(int capacity);

    /** Stages the same in a batch from {@link #newBatch}. */
    abstract SendRequest stage(Batch batch, long id, int at, int size);

    static Requests of(WorkerResources.Pairing pairing, Verb verb) {
        if (pairing.queuePair() instanceof UdQueuePair) {
            return new Datagrams(pairing);
        }
        return switch (verb) {
            case SEND -> new Sends(pairing);
            case WRITE -> new Writes(pairing);
            case WRITE_WITH_IMMEDIATE -> new WritesWithImmediate(pairing);
            case READ -> new Reads(pairing);
            case CMP_AND_SWAP -> new Swaps(pairing);
            case FETCH_AND_ADD -> new Additions(pairing);
        };
    }

    private abstract static class Pushes extends Requests {
        final ConnectedQueuePair queuePair;

        Pushes(WorkerResources.Pairing pairing) {
            super(pairing);
            queuePair = (ConnectedQueuePair) pairing.queuePair();
        }

        @Override
        final Batch newBatch(int capacity) {
            return queuePair.newSendBatch(capacity);
        }
    }

    private abstract static class Fetches extends Requests {
        final RcQueuePair queuePair;

        Fetches(WorkerResources.Pairing pairing) {
            super(pairing);
            queuePair = (RcQueuePair) pairing.queuePair();
        }

        @Override
        final Batch newBatch(int capacity) {
            return queuePair.newSendBatch(capacity);
        }
    }

    private static final class Sends extends Pushes {
        Sends(WorkerResources.Pairing pairing) {
            super(pairing);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.send(id, local, base + at, size, flags);
        }

        @Override
        SendRequest stage(Batch batch, long id, int at, int size) {
            return ((ConnectedSendBatch) batch).send(id, local, base + at, size);
        }
    }

    private static final class Writes extends Pushes {
        Writes(WorkerResources.Pairing pairing) {
            super(pairing);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.write(id, local, base + at, size, remote, at, flags);
        }

        @Override
        SendRequest stage(Batch batch, long id, int at, int size) {
            return ((ConnectedSendBatch) batch).write(id, local, base + at, size, remote, at);
        }
    }

    private static final class WritesWithImmediate extends Pushes {
        WritesWithImmediate(WorkerResources.Pairing pairing) {
            super(pairing);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.writeWithImmediate(id, local, base + at, size, remote, at, 0, flags);
        }

        @Override
        SendRequest stage(Batch batch, long id, int at, int size) {
            return ((ConnectedSendBatch) batch).writeWithImmediate(id, local, base + at, size, remote, at, 0);
        }
    }

    private static final class Reads extends Fetches {
        Reads(WorkerResources.Pairing pairing) {
            super(pairing);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.read(id, local, base + at, size, remote, at, flags);
        }

        @Override
        SendRequest stage(Batch batch, long id, int at, int size) {
            return ((SendBatch) batch).read(id, local, base + at, size, remote, at);
        }
    }

    private static final class Swaps extends Fetches {
        Swaps(WorkerResources.Pairing pairing) {
            super(pairing);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.compareAndSwap(id, local, base + at, remote, at, 0, 0, flags);
        }

        @Override
        SendRequest stage(Batch batch, long id, int at, int size) {
            return ((SendBatch) batch).compareAndSwap(id, local, base + at, remote, at, 0, 0);
        }
    }

    private static final class Additions extends Fetches {
        Additions(WorkerResources.Pairing pairing) {
            super(pairing);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.fetchAndAdd(id, local, base + at, remote, at, 1, flags);
        }

        @Override
        SendRequest stage(Batch batch, long id, int at, int size) {
            return ((SendBatch) batch).fetchAndAdd(id, local, base + at, remote, at, 1);
        }
    }

    private static final class Datagrams extends Requests {
        private final UdQueuePair queuePair;
        private final AddressHandle destination;

        Datagrams(WorkerResources.Pairing pairing) {
            super(pairing);
            queuePair = (UdQueuePair) pairing.queuePair();
            destination = Objects.requireNonNull(pairing.destination());
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.send(id, local, base + at, size, destination, flags);
        }

        @Override
        Batch newBatch(int capacity) {
            return queuePair.newSendBatch(capacity);
        }

        @Override
        SendRequest stage(Batch batch, long id, int at, int size) {
            return ((UdSendBatch) batch).send(id, local, base + at, size, destination);
        }
    }
}
