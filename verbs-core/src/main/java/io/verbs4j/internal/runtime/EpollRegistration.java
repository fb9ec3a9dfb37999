package io.verbs4j.internal.runtime;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Tells when events arrive on a descriptor. One daemon thread serves the whole process, because a thread that blocks
 * in a downcall cannot be interrupted and holds its carrier.
 */
public final class EpollRegistration implements AutoCloseable {
    private static final int F_SETFL = 4;
    private static final int O_NONBLOCK = 0x800;
    private static final int EPOLL_CLOEXEC = 0x80000;
    private static final int EPOLL_CTL_ADD = 1;
    private static final int EPOLL_CTL_DEL = 2;
    private static final int READABLE_EDGE = 0x80000001;
    private static final int EVENTS_PER_WAIT = 32;
    /** struct epoll_event is packed on x86-64 alone. */
    private static final long DATA_OFFSET = "amd64".equals(System.getProperty("os.arch")) ? 4 : 8;

    private static final long EVENT_BYTES = DATA_OFFSET + Long.BYTES;
    private static final Map<Long, Runnable> LISTENERS = new ConcurrentHashMap<>();
    private static final AtomicLong TOKENS = new AtomicLong();
    private static int sharedEpoll = -1;

    private final int epoll;
    private final int descriptor;
    private final long token = TOKENS.incrementAndGet();

    /**
     * Makes the descriptor non-blocking and starts watching. The listener must be brief, is told only of new events,
     * and may run once more after {@link #close()}.
     */
    public EpollRegistration(int descriptor, Runnable listener, Function<NativeResult, RuntimeException> failure) {
        this.descriptor = descriptor;
        epoll = start(failure);
        LISTENERS.put(token, listener);
        NativeResult result = NativeFunction.FCNTL.call(descriptor, F_SETFL, O_NONBLOCK);
        if (!result.failed()) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment event = arena.allocate(EVENT_BYTES, Long.BYTES);
                event.set(JAVA_INT, 0, READABLE_EDGE);
                event.set(JAVA_LONG_UNALIGNED, DATA_OFFSET, token);
                result = NativeFunction.EPOLL_CTL.call(epoll, EPOLL_CTL_ADD, descriptor, event.address());
            }
        }
        if (result.failed()) {
            LISTENERS.remove(token);
            throw failure.apply(result);
        }
    }

    private static synchronized int start(Function<NativeResult, RuntimeException> failure) {
        if (sharedEpoll < 0) {
            NativeResult created = NativeFunction.EPOLL_CREATE.call(EPOLL_CLOEXEC);
            if (created.failed()) {
                throw failure.apply(created);
            }
            int epoll = (int) created.value();
            Thread.ofPlatform().daemon().name("verbs4j-events").start(() -> serve(epoll));
            sharedEpoll = epoll;
        }
        return sharedEpoll;
    }

    private static void serve(int epoll) {
        MemorySegment events = Arena.global().allocate(EVENTS_PER_WAIT * EVENT_BYTES, Long.BYTES);
        while (true) {
            int count = (int) NativeFunction.EPOLL_WAIT
                    .call(epoll, events.address(), EVENTS_PER_WAIT, -1)
                    .value();
            for (int index = 0; index < count; index++) {
                tell(LISTENERS.get(events.get(JAVA_LONG_UNALIGNED, index * EVENT_BYTES + DATA_OFFSET)));
            }
        }
    }

    private static void tell(@Nullable Runnable listener) {
        try {
            if (listener != null) {
                listener.run();
            }
        } catch (RuntimeException | VirtualMachineError failure) {
            // Every other wait in the process depends on this thread.
            Thread thread = Thread.currentThread();
            thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
        }
    }

    /** Call it before the descriptor is closed. */
    @Override
    public void close() {
        if (LISTENERS.remove(token) != null) {
            NativeFunction.EPOLL_CTL.call(epoll, EPOLL_CTL_DEL, descriptor, 0);
        }
    }
}
