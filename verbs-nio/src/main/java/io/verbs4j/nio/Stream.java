package io.verbs4j.nio;

import io.verbs4j.transport.internal.stream.ByteStream;
import io.verbs4j.transport.internal.stream.Pump;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A connection over RDMA, whose user drives the engine. One thread at a time reads, and one writes. */
final class Stream {
    static final long FOR_EVER = Long.MAX_VALUE;

    /** Where one thread waits. */
    final class Waiter implements Runnable {
        private final Spin spin = new Spin();
        private volatile @Nullable Thread thread;

        /** Returns whether the condition holds. It gives up when the time is over or the thread is interrupted. */
        boolean await(BooleanSupplier condition, long nanos) {
            long start = System.nanoTime();
            spin.begin(pump, start);
            pump.enter();
            try {
                for (pump.poll(); !condition.getAsBoolean(); pump.poll()) {
                    long now = System.nanoTime();
                    if (now - start >= nanos || Thread.currentThread().isInterrupted()) {
                        return false;
                    }
                    if (!spin.pause(now)) {
                        sleepUnless(condition, nanos - (now - start));
                    }
                }
                return true;
            } finally {
                spin.end();
                pump.leave();
            }
        }

        private void sleepUnless(BooleanSupplier condition, long nanos) {
            thread = Thread.currentThread();
            pump.beginSleep(this);
            try {
                if (!condition.getAsBoolean()) {
                    LockSupport.parkNanos(this, nanos);
                }
            } finally {
                pump.endSleep(this);
                thread = null;
            }
        }

        @Override
        public void run() {
            Thread sleeper = thread;
            if (sleeper != null) {
                LockSupport.unpark(sleeper);
            }
        }
    }

    final ByteStream bytes;
    final Pump pump;
    final Waiter reader = new Waiter();
    final Waiter writer = new Waiter();
    final Waiter closer = new Waiter();
    private volatile Runnable onChange = () -> {};

    Stream(ByteStream bytes, Pump pump) {
        this.bytes = bytes;
        this.pump = pump;
        bytes.watch(this::signal);
        Departure.follow(this);
    }

    void watch(Runnable action) {
        onChange = action;
    }

    /** Has all who wait look again. */
    void signal() {
        reader.run();
        writer.run();
        closer.run();
        onChange.run();
    }

    void poll() {
        pump.enter();
        try {
            pump.poll();
        } finally {
            pump.leave();
        }
    }

    /** Returns how many bytes it has read without waiting, or -1 at the end. */
    int read(ByteBuffer target) throws IOException {
        pump.enter();
        try {
            MemorySegment room = MemorySegment.ofBuffer(target);
            int count = bytes.read(room);
            if (count == 0 && pump.poll() > 0) {
                count = bytes.read(room);
            }
            target.position(target.position() + Math.max(0, count));
            return count;
        } finally {
            pump.leave();
        }
    }

    /** Returns how many bytes there was room for. They are posted together. */
    long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        long total = 0;
        pump.enter();
        try {
            for (int index = offset; index < offset + length; index++) {
                ByteBuffer source = sources[index];
                int count = source.hasRemaining() ? bytes.write(MemorySegment.ofBuffer(source)) : 0;
                source.position(source.position() + count);
                total += count;
                if (source.hasRemaining()) {
                    break;
                }
            }
        } finally {
            pump.leave();
        }
        if (total > 0) {
            Departure.afterWrite(this);
        }
        return total;
    }

    void readFully(ByteBuffer target, Duration timeout) throws IOException {
        while (target.hasRemaining()) {
            require(reader.await(bytes::isReadable, timeout.toNanos()) && read(target) >= 0);
        }
    }

    void writeFully(ByteBuffer source, Duration timeout) throws IOException {
        while (source.hasRemaining()) {
            require(writer.await(bytes::isWritable, timeout.toNanos()));
            write(new ByteBuffer[] {source}, 0, 1);
        }
    }

    private static void require(boolean wentOn) throws IOException {
        if (!wentOn) {
            throw new IOException("The peer stopped while the connection was set up.");
        }
    }

    void reset(String reason) {
        bytes.reset(reason, false);
        Departure.forget(this);
    }
}
