package io.verbs4j.bench.micro;

import io.verbs4j.Device;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** The data-path calls of {@link Verbs} through JNI, patching only identifier and flags, and checking nothing. */
public class JniBaseline extends DeviceBenchmark {
    private static final int LAST = Loopback.LIST - 1;
    private static final long MAX_EMPTY_POLLS = 1L << 30;

    private ByteBuffer memory;
    private long loopback;

    @Setup
    public void open() {
        try (Device opened = Loopback.open(device)) {
            memory = JniVerbs.open(opened.name(), Loopback.gidIndexOf(opened)).order(ByteOrder.nativeOrder());
        }
        loopback = MemorySegment.ofBuffer(memory).address();
    }

    @TearDown
    public void close() {
        JniVerbs.close(loopback);
    }

    @Benchmark
    @OperationsPerInvocation(GROUP)
    public void post() {
        postAndPoll(GROUP);
    }

    @Benchmark
    @OperationsPerInvocation(Loopback.LIST)
    public void batchPost() {
        for (int index = 0; index <= LAST; index++) {
            patch(index, index, index == LAST);
        }
        postFrom(0);
        awaitCompletion();
    }

    @Benchmark
    public int poll() {
        return JniVerbs.pollCq(loopback);
    }

    @Benchmark
    public void roundTrip() {
        postAndPoll(1);
    }

    private void postAndPoll(int writes) {
        for (int left = writes; left > 0; left--) {
            patch(LAST, left, left == 1);
            postFrom(LAST);
        }
        awaitCompletion();
    }

    private void patch(int index, long id, boolean signaled) {
        int request = JniVerbs.WRITES + index * JniVerbs.WRITE_BYTES;
        memory.putLong(request, id).putInt(request + JniVerbs.FLAGS, signaled ? JniVerbs.SIGNALED : 0);
    }

    private void postFrom(int first) {
        if (JniVerbs.postSend(loopback, first) != 0) {
            throw new IllegalStateException("ibv_post_send failed");
        }
    }

    private void awaitCompletion() {
        int count = 0;
        for (long polls = 0; count == 0 && polls < MAX_EMPTY_POLLS; polls++) {
            count = JniVerbs.pollCq(loopback);
        }
        if (count <= 0 || memory.getInt(JniVerbs.STATUS) != 0) {
            throw new IllegalStateException("The write failed, or never completed");
        }
    }
}
