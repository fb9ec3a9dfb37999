package io.verbs4j.transport.internal.concurrent;

/** Reports what a thread of the transport has caught and cannot give to any caller. */
public final class Uncaught {
    private Uncaught() {}

    /** Hands the failure to the thread's handler of uncaught exceptions. The thread goes on, whatever that handler does. */
    public static void report(Throwable failure) {
        try {
            Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), failure);
        } catch (Throwable alsoFailed) {
            // Without heap even printing fails, and other endpoints depend on this thread.
        }
    }
}
