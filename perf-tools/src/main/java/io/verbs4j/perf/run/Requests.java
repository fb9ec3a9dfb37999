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
import io.verbs4j.SrdQueuePair;
import io.verbs4j.UdQueuePair;
import io.verbs4j.UdSendBatch;
import io.verbs4j.perf.link.WorkerResources;
import io.verbs4j.perf.plan.Verb;
import java.util.Objects;

/**
 * Makes the work requests of one opcode for one queue pair. A run uses only one subclass, so each call site is
 * monomorphic and the JIT compiler inlines it.
 */
abstract class Requests {
    final MemoryRegion local;
    final long base;
    final RemoteRegion remote;

    Requests(WorkerResources.ConnectedQp qp) {
        local = qp.local().region();
        base = qp.local().offset();
        remote = qp.remote();
    }

    /**
     * Posts one request, at offset {@code at} in both the local and the remote slot. Returns false if the queue is
     * full.
     */
    abstract boolean post(long id, int at, int size, SendFlags flags);

    abstract Batch newBatch(int capacity);

    /** Adds the same request to a batch from {@link #newBatch}, without posting it. */
    abstract void stage(Batch batch, long id, int at, int size, boolean inline, boolean signaled);

    static Requests of(WorkerResources.ConnectedQp qp, Verb verb) {
        if (qp.queuePair() instanceof SrdQueuePair) {
            return new SrdRequests(qp, verb);
        }
        if (qp.queuePair() instanceof UdQueuePair) {
            return verb == Verb.SEND ? new Datagrams(qp) : new DatagramsWithImmediate(qp);
        }
        return switch (verb) {
            case SEND -> new Sends(qp);
            case SEND_WITH_IMMEDIATE -> new SendsWithImmediate(qp);
            case WRITE -> new Writes(qp);
            case WRITE_WITH_IMMEDIATE -> new WritesWithImmediate(qp);
            case READ -> new Reads(qp);
            case CMP_AND_SWAP -> new CompareAndSwaps(qp);
            case FETCH_AND_ADD -> new FetchAndAdds(qp);
        };
    }

    private abstract static class WithFlags extends Requests {
        WithFlags(WorkerResources.ConnectedQp qp) {
            super(qp);
        }

        abstract SendRequest add(Batch batch, long id, int at, int size);

        @Override
        final void stage(Batch batch, long id, int at, int size, boolean inline, boolean signaled) {
            SendRequest request = add(batch, id, at, size);
            if (inline) {
                request.inline();
            }
            if (signaled) {
                request.signaled();
            }
        }
    }

    private abstract static class OnConnectedQp extends WithFlags {
        final ConnectedQueuePair queuePair;

        OnConnectedQp(WorkerResources.ConnectedQp qp) {
            super(qp);
            queuePair = (ConnectedQueuePair) qp.queuePair();
        }

        @Override
        final Batch newBatch(int capacity) {
            return queuePair.newSendBatch(capacity);
        }
    }

    private abstract static class OnRcQp extends WithFlags {
        final RcQueuePair queuePair;

        OnRcQp(WorkerResources.ConnectedQp qp) {
            super(qp);
            queuePair = (RcQueuePair) qp.queuePair();
        }

        @Override
        final Batch newBatch(int capacity) {
            return queuePair.newSendBatch(capacity);
        }
    }

    private static final class Sends extends OnConnectedQp {
        Sends(WorkerResources.ConnectedQp qp) {
            super(qp);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.send(id, local, base + at, size, flags);
        }

        @Override
        SendRequest add(Batch batch, long id, int at, int size) {
            return ((ConnectedSendBatch) batch).send(id, local, base + at, size);
        }
    }

    private static final class SendsWithImmediate extends OnConnectedQp {
        SendsWithImmediate(WorkerResources.ConnectedQp qp) {
            super(qp);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.sendWithImmediate(id, local, base + at, size, 0, flags);
        }

        @Override
        SendRequest add(Batch batch, long id, int at, int size) {
            return ((ConnectedSendBatch) batch).sendWithImmediate(id, local, base + at, size, 0);
        }
    }

    private static final class Writes extends OnConnectedQp {
        Writes(WorkerResources.ConnectedQp qp) {
            super(qp);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.write(id, local, base + at, size, remote, at, flags);
        }

        @Override
        SendRequest add(Batch batch, long id, int at, int size) {
            return ((ConnectedSendBatch) batch).write(id, local, base + at, size, remote, at);
        }
    }

    private static final class WritesWithImmediate extends OnConnectedQp {
        WritesWithImmediate(WorkerResources.ConnectedQp qp) {
            super(qp);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.writeWithImmediate(id, local, base + at, size, remote, at, 0, flags);
        }

        @Override
        SendRequest add(Batch batch, long id, int at, int size) {
            return ((ConnectedSendBatch) batch).writeWithImmediate(id, local, base + at, size, remote, at, 0);
        }
    }

    private static final class Reads extends OnRcQp {
        Reads(WorkerResources.ConnectedQp qp) {
            super(qp);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.read(id, local, base + at, size, remote, at, flags);
        }

        @Override
        SendRequest add(Batch batch, long id, int at, int size) {
            return ((SendBatch) batch).read(id, local, base + at, size, remote, at);
        }
    }

    private static final class CompareAndSwaps extends OnRcQp {
        CompareAndSwaps(WorkerResources.ConnectedQp qp) {
            super(qp);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.compareAndSwap(id, local, base + at, remote, at, 0, 0, flags);
        }

        @Override
        SendRequest add(Batch batch, long id, int at, int size) {
            return ((SendBatch) batch).compareAndSwap(id, local, base + at, remote, at, 0, 0);
        }
    }

    private static final class FetchAndAdds extends OnRcQp {
        FetchAndAdds(WorkerResources.ConnectedQp qp) {
            super(qp);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.fetchAndAdd(id, local, base + at, remote, at, 1, flags);
        }

        @Override
        SendRequest add(Batch batch, long id, int at, int size) {
            return ((SendBatch) batch).fetchAndAdd(id, local, base + at, remote, at, 1);
        }
    }

    private abstract static class OnUdQp extends WithFlags {
        final UdQueuePair queuePair;
        final AddressHandle destination;

        OnUdQp(WorkerResources.ConnectedQp qp) {
            super(qp);
            queuePair = (UdQueuePair) qp.queuePair();
            destination = Objects.requireNonNull(qp.destination());
        }

        @Override
        final Batch newBatch(int capacity) {
            return queuePair.newSendBatch(capacity);
        }
    }

    private static final class Datagrams extends OnUdQp {
        Datagrams(WorkerResources.ConnectedQp qp) {
            super(qp);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.send(id, local, base + at, size, destination, flags);
        }

        @Override
        SendRequest add(Batch batch, long id, int at, int size) {
            return ((UdSendBatch) batch).send(id, local, base + at, size, destination);
        }
    }

    private static final class DatagramsWithImmediate extends OnUdQp {
        DatagramsWithImmediate(WorkerResources.ConnectedQp qp) {
            super(qp);
        }

        @Override
        boolean post(long id, int at, int size, SendFlags flags) {
            return queuePair.sendWithImmediate(id, local, base + at, size, destination, 0, flags);
        }

        @Override
        SendRequest add(Batch batch, long id, int at, int size) {
            return ((UdSendBatch) batch).sendWithImmediate(id, local, base + at, size, destination, 0);
        }
    }
}
