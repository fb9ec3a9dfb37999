package io.verbs4j.internal.runtime;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The thread {@code verbs4j-events}, which waits for a set of descriptors and runs their listeners. */
final class EpollThread {
    private static final int EPOLL_CLOEXEC = 0x80000;
    private static final int EPOLL_CTL_ADD = 1;
    private static final int EPOLL_CTL_DEL = 2;
    private static final int READABLE_EDGE = 0x80000001;
    private static final int EVENTS_PER_WAIT = 32;
    private static final Duration TIME_TO_END = Duration.ofSeconds(5);

    /** struct epoll_event is packed on x86-64 alone. */
    private static final long DATA_OFFSET = "amd64".equals(System.getProperty("os.arch")) ? 4 : 8;

    private static final long EVENT_BYTES = DATA_OFFSET + Long.BYTES;

    private final HandleMap<Runnable> listeners = new HandleMap<>();
    private final int epoll;
    private final EventDescriptor stopSignal;
    private final Thread thread;
    private boolean stopping;

    EpollThread(Function<NativeResult, RuntimeException> failure) {
        stopSignal = EventDescriptor.open(failure);
        NativeResult created = NativeFunction.EPOLL_CREATE.call(EPOLL_CLOEXEC);
        epoll = (int) created.value();
        NativeResult result = created.failed() ? created : add(stopSignal.number(), () -> stopping = true);
        if (result.failed()) {
            closeDescriptors();
            throw failure.apply(result);
        }
        // The thread serves every user of the library, so it must hold nothing of the one who happened to start it.
        thread = Thread.ofPlatform()
                .daemon()
                .name("verbs4j-events")
                .inheritInheritableThreadLocals(false)
                .unstarted(this::serve);
        thread.setContextClassLoader(null);
        thread.start();
    }

    NativeResult add(int descriptor, Runnable listener) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment event = arena.allocate(EVENT_BYTES, Long.BYTES);
            event.set(JAVA_INT, 0, READABLE_EDGE);
            event.set(JAVA_INT, DATA_OFFSET, descriptor);
            listeners.put(descriptor, listener);
            return NativeFunction.EPOLL_CTL.call(epoll, EPOLL_CTL_ADD, descriptor, event.address());
        }
    }

    void remove(int descriptor) {
        listeners.remove(descriptor);
        NativeFunction.EPOLL_CTL.call(epoll, EPOLL_CTL_DEL, descriptor, 0);
    }

    /** Ends the thread. On return its descriptors are closed, unless the caller was interrupted. */
    void stop() {
        stopSignal.raise();
        try {
            thread.join(TIME_TO_END);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void serve() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment events = arena.allocate(EVENTS_PER_WAIT * EVENT_BYTES, Long.BYTES);
            // Most programs get no event but the signal to stop, and need not link another shape of downcall for that.
            int count = (int) NativeFunction.EPOLL_WAIT
                    .call(epoll, events.address(), EVENTS_PER_WAIT, -1)
                    .value();
            while (true) {
                for (int index = 0; index < count; index++) {
                    tell(listeners.get(events.get(JAVA_INT, index * EVENT_BYTES + DATA_OFFSET)));
                }
                if (stopping) {
                    break;
                }
                count = NativeFunction.EPOLL_WAIT.callWithoutErrno(epoll, events.address(), EVENTS_PER_WAIT, -1);
            }
        }
        closeDescriptors();
    }

    private void tell(@Nullable Runnable listener) {
        try {
            if (listener != null) {
                listener.run();
            }
        } catch (RuntimeException | VirtualMachineError failure) {
            // Every other wait in the process depends on this thread.
            thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
        }
    }

    private void closeDescriptors() {
        NativeFunction.CLOSE.call(epoll);
        stopSignal.close();
    }
}
