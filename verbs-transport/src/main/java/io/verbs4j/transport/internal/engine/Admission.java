package io.verbs4j.transport.internal.engine;

import org.jspecify.annotations.Nullable;

/** Whether a connection still takes requests. It only ever closes further, and any thread may ask. */
public final class Admission {
    static final Failure SHUTTING_DOWN = Failure.Kind.CLOSED.because("The endpoint is shutting down.");

    private volatile @Nullable Failure refusal;
    private volatile boolean onlyReplies;

    /** The thread that runs the handler now. Only that thread compares itself with it, so it needs no fence. */
    private @Nullable Thread handlerThread;

    /** Returns why a request of the calling thread is refused, or null if it is not. */
    @Nullable
    Failure check() {
        Failure cause = refusal;
        return cause == null && onlyReplies && !isHandlerThread() ? SHUTTING_DOWN : cause;
    }

    /** Returns why no thread can start a request any more, or null. */
    public @Nullable Failure refusal() {
        return refusal;
    }

    public boolean isHandlerThread() {
        return Thread.currentThread().equals(handlerThread);
    }

    public void setHandlerThread(@Nullable Thread thread) {
        handlerThread = thread;
    }

    void admitOnlyReplies() {
        onlyReplies = true;
    }

    void refuse(Failure cause) {
        refusal = cause;
    }
}
