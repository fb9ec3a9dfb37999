package io.verbs4j.bench.micro;

import io.verbs4j.Access;
import io.verbs4j.MemoryRegion;
import io.verbs4j.RcQueuePair;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** The library's operations, with every safety check on. */
public class Verbs extends DeviceBenchmark {
    Loopback loopback;

    @Setup
    public void open() {
        loopback = new Loopback(device);
    }

    @TearDown
    public void close() {
        loopback.close();
    }

    /** One write, posted alone. */
    @Benchmark
    @OperationsPerInvocation(GROUP)
    public void post() throws InterruptedException {
        loopback.postAndPoll(GROUP);
    }

    /** One write of a list of 16 that is staged afresh. */
    @Benchmark
    @OperationsPerInvocation(Loopback.LIST)
    public void batchPost() throws InterruptedException {
        for (int id = 1; id < Loopback.LIST; id++) {
            loopback.stageWrite(id);
        }
        loopback.stageWrite(Loopback.LIST).signaled();
        loopback.batch.post();
        loopback.awaitCompletion();
    }

    /** A poll that finds nothing. */
    @Benchmark
    public int poll() {
        return loopback.queue.poll(loopback.done);
    }

    /** One write, from its post to its checked completion. */
    @Benchmark
    public void roundTrip() throws InterruptedException {
        loopback.postAndPoll(1);
    }

    /** Allocating, registering and closing 64 KiB. */
    @Benchmark
    public int registration() {
        try (MemoryRegion region = loopback.domain.allocate(1 << 16, Access.REMOTE_WRITE)) {
            return region.remoteView().key();
        }
    }

    /** Creating, connecting and closing a queue pair. */
    @Benchmark
    public void queuePairSetUp() {
        try (RcQueuePair queuePair = loopback.domain.createRcQueuePair(loopback.options)) {
            queuePair.connect(queuePair.localAddress());
        }
    }
}
