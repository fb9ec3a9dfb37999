package io.verbs4j.internal.runtime;

import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Tells when events arrive on a descriptor. One daemon thread serves the whole process, because a thread that blocks
 * in a downcall cannot be interrupted and holds its carrier. It runs while there is a registration.
 */
public final class EpollRegistration implements AutoCloseable {
    private static final int F_SETFL = 4;
    private static final int O_NONBLOCK = 0x800;

    // Guarded by the class's monitor.
    private static @Nullable EpollThread running;
    private static int registrations;

    private final EpollThread thread;
    private final int descriptor;

    /**
     * Makes the descriptor non-blocking and starts watching. The listener must be brief, is told only of new events, and
     * may run without one, even once more after {@link #close()}.
     */
    public EpollRegistration(int descriptor, Runnable listener, Function<NativeResult, RuntimeException> failure) {
        this.descriptor = descriptor;
        NativeResult result = NativeFunction.FCNTL.call(descriptor, F_SETFL, O_NONBLOCK);
        if (result.failed()) {
            throw failure.apply(result);
        }
        thread = join(failure);
        result = thread.add(descriptor, listener);
        if (result.failed()) {
            close();
            throw failure.apply(result);
        }
    }

    private static synchronized EpollThread join(Function<NativeResult, RuntimeException> failure) {
        if (running == null) {
            running = new EpollThread(failure);
        }
        registrations++;
        return running;
    }

    /** Returns whether the last registration has left. */
    private static synchronized boolean leave() {
        if (--registrations == 0) {
            running = null;
        }
        return running == null;
    }

    /** Call it once, before the descriptor is closed, and without a lock that a listener takes. */
    @Override
    public void close() {
        thread.remove(descriptor);
        if (leave()) {
            thread.stop();
        }
    }
}
