package io.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;

/** One end of a connection, with the usual resources. */
final class Side implements AutoCloseable {
    static final int REGION_BYTES = 1 << 20;

    final Device device;
    final ProtectionDomain domain;
    final CompletionQueue queue;
    final MemoryRegion region;
    final RcQueuePair queuePair;
    final SendBatch batch;
    final Completions done;

    Side(Device device, UnaryOperator<QpOptions> changes) {
        this.device = device;
        try {
            domain = device.createProtectionDomain();
            queue = device.createCompletionQueue(64);
            region = domain.allocate(REGION_BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC);
            queuePair = domain.createRcQueuePair(changes.apply(options()));
            batch = queuePair.newSendBatch(8);
            done = queue.newBuffer(16);
        } catch (RuntimeException failure) {
            device.close();
            throw failure;
        }
    }

    /** A side on the first device, not yet connected. */
    static Side create() {
        return new Side(Device.openFirst(), options -> options);
    }

    static Side connectedToItself() {
        Side side = create();
        side.queuePair.connect(side.queuePair.localAddress());
        return side;
    }

    QpOptions options() {
        return QpOptions.on(device.port(1))
                .completions(queue)
                .sendDepth(8)
                .receiveDepth(8)
                .maxElements(3)
                .maxInline(64);
    }

    SendRequest writeToSelf(long id) {
        return batch.write(id, region, 0, 8, region.remoteView(), 64);
    }

    /** Posts the batch, and moves to the first completion that arrives. */
    Completions postAndAwait() throws InterruptedException {
        batch.post();
        queue.await(done, Duration.ofSeconds(30));
        done.next();
        return done;
    }

    /** Moves to the next completion, waiting for it if the cursor has none left. */
    Completions next() throws InterruptedException {
        if (!done.next()) {
            queue.await(done, Duration.ofSeconds(30));
            done.next();
        }
        return done;
    }

    /** Waits for so many completions, which must be successes, and returns their identifiers. */
    List<Long> take(int count) throws InterruptedException {
        List<Long> ids = new ArrayList<>();
        Completions one = queue.newBuffer(1);
        while (ids.size() < count) {
            queue.await(one, Duration.ofSeconds(30));
            one.next();
            one.requireSuccess();
            ids.add(one.id());
        }
        return ids;
    }

    /** Fills a range of the region with bytes that differ for each seed. */
    byte[] fill(long offset, int length, int seed) {
        byte[] data = new byte[length];
        new Random(seed).nextBytes(data);
        region.segment().asSlice(offset).copyFrom(MemorySegment.ofArray(data));
        return data;
    }

    byte[] bytes(long offset, int length) {
        return region.segment().asSlice(offset, length).toArray(JAVA_BYTE);
    }

    @Override
    public void close() {
        device.close();
    }
}
