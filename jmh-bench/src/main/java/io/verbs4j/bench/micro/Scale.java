package io.verbs4j.bench.micro;

import io.verbs4j.CompletionChannel;
import io.verbs4j.CompletionQueue;
import io.verbs4j.CqOptions;
import io.verbs4j.Device;
import io.verbs4j.MemoryRegion;
import io.verbs4j.PortAttributes;
import io.verbs4j.QpOptions;
import io.verbs4j.RcQueuePair;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The control path of a busy server, at one size and at ten times that. Only one of these should grow with the size. */
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(value = 3, jvmArgsPrepend = "--enable-native-access=ALL-UNNAMED")
public class Scale extends DeviceBenchmark {
    private static final int REGION_BYTES = 1 << 16;

    @Param({"1", "10"})
    public int times;

    Loopback loopback;

    @Setup
    public void open() {
        loopback = new Loopback(device);
    }

    @TearDown
    public void close() {
        loopback.close();
    }

    /** 500 queue pairs, which are 1,000 queues, for each unit of size. Each has a receive posted. */
    @State(Scope.Thread)
    public static class Queues {
        /** JMH gives a set-up method a {@link Scale} of its own, so the benchmark must use this one's domain. */
        Loopback loopback;

        @Setup
        public void create(Scale scale) {
            loopback = scale.loopback;
            QpOptions options = loopback.options.sendDepth(1).receiveDepth(1);
            for (int count = 0; count < 500 * scale.times; count++) {
                RcQueuePair queuePair = loopback.domain.createRcQueuePair(options);
                queuePair.moveToInit();
                queuePair.receive(count, loopback.region, 0, 8);
            }
        }
    }

    /** 100 sleeping threads for each unit of size. */
    @State(Scope.Thread)
    public static class Threads {
        private final CompletableFuture<Boolean> end = new CompletableFuture<>();

        @Setup
        public void start(Scale scale) {
            for (int count = 0; count < 100 * scale.times; count++) {
                Thread.ofPlatform().daemon().start(end::join);
            }
        }

        @TearDown
        public void stop() {
            end.complete(true);
        }
    }

    /** Another thread that allocates and closes 100 MiB for each unit of size, over and over, on the same domain. */
    @State(Scope.Thread)
    public static class Allocator {
        Loopback loopback;
        private volatile boolean stopped;
        private CompletableFuture<Void> running;

        @Setup
        public void start(Scale scale) {
            loopback = scale.loopback;
            running = CompletableFuture.runAsync(() -> {
                while (!stopped) {
                    loopback.domain.allocate((100L << 20) * scale.times).close();
                }
            });
        }

        @TearDown
        public void stop() {
            stopped = true;
            running.join();
        }
    }

    /** A channel with 100 completion queues for each unit of size, spread over the vectors. */
    @State(Scope.Thread)
    public static class Channel {
        CompletionChannel channel;
        CompletionQueue queue;

        @Setup
        public void create(Scale scale) {
            Device opened = scale.loopback.domain.device();
            channel = opened.createCompletionChannel();
            queue = channel.createCompletionQueue(16);
            for (int count = 1; count < 100 * scale.times; count++) {
                channel.createCompletionQueue(CqOptions.ofCapacity(16)
                        .vector(count % opened.attributes().completionVectors()));
            }
        }
    }

    /** 64 KiB of the caller's own memory. */
    @State(Scope.Thread)
    public static class Borrowed {
        final MemorySegment memory = Arena.ofAuto().allocate(REGION_BYTES, 4096);
    }

    /** Asking for the port's state while memory is pinned. */
    @Benchmark
    public PortAttributes queryDuringAllocate(Allocator allocator) {
        return allocator.loopback.options.port().attributes();
    }

    /** Creating, connecting and closing a queue pair while memory is pinned. */
    @Benchmark
    public void connectDuringAllocate(Allocator allocator) {
        try (RcQueuePair queuePair = allocator.loopback.domain.createRcQueuePair(allocator.loopback.options)) {
            queuePair.connect(queuePair.localAddress());
        }
    }

    /** Registering and closing a region in a domain with many queues. */
    @Benchmark
    public void closeAmongQueues(Queues queues, Borrowed borrowed) {
        queues.loopback.domain.unsafeRegister(borrowed.memory).close();
    }

    /** The same, in a JVM with many threads. */
    @Benchmark
    public void closeAmongThreads(Threads threads, Borrowed borrowed) {
        loopback.domain.unsafeRegister(borrowed.memory).close();
    }

    /** This one does grow: the JVM visits every thread to invalidate a segment that was handed out. */
    @Benchmark
    public long closeSegmentAmongThreads(Threads threads) {
        try (MemoryRegion region = loopback.domain.allocate(REGION_BYTES)) {
            return region.segment().byteSize();
        }
    }

    /** Waking a channel, and taking that news. */
    @Benchmark
    public boolean wakeAmongQueues(Channel state) throws InterruptedException {
        state.channel.wakeUp();
        return state.channel.next(Duration.ofSeconds(1)).isPresent();
    }

    /** Growing and shrinking one queue of a channel. */
    @Benchmark
    public void resizeAmongQueues(Channel state) {
        state.queue.resize(256);
        state.queue.resize(16);
    }
}
