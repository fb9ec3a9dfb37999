package io.verbs4j.transport;

import io.verbs4j.transport.internal.driver.Callback;
import io.verbs4j.transport.internal.driver.Driver;
import io.verbs4j.transport.internal.driver.Pace;
import io.verbs4j.transport.internal.driver.Waits;
import io.verbs4j.transport.internal.engine.Failure;
import io.verbs4j.transport.internal.engine.Operation;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The future of an operation. Completing a future runs its dependants, which are users' code, so an engine leaves that to a
 * callback. A thread that waits for the future completes it itself, and so needs no other thread to be free.
 */
final class Promise<T extends @Nullable Object> extends CompletableFuture<T> {
    private final Driver driver;
    private final Operation operation;
    private final Supplier<T> result;
    private final Consumer<T> discard;

    /** The engine completes it itself, since it never has dependants other than waiting threads. */
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private final AtomicBoolean startedOrEnded = new AtomicBoolean();
    private final AtomicBoolean settled = new AtomicBoolean();
    private Runnable onBlocking = () -> {};

    /**
     * @param result gives the value after a success, or throws {@link TransportException}
     * @param discard takes a value that nobody gets, since the future was cancelled
     */
    Promise(Driver driver, Operation operation, Supplier<T> result, Consumer<T> discard) {
        this.driver = driver;
        this.operation = operation;
        this.result = result;
        this.discard = discard;
    }

    /** Returns the future of an operation without a value, which the action starts. */
    @SuppressWarnings("NullAway") // Void has no other value.
    static CompletableFuture<Void> of(Driver driver, Pace pace, Operation operation, Runnable start) {
        return new Promise<Void>(driver, operation, () -> null, _ -> {}).start(pace, start);
    }

    /** Has the action run on each thread that is about to wait for it. Call it before the start. */
    Promise<T> beforeBlocking(Runnable action) {
        onBlocking = action;
        return this;
    }

    private void prepareToBlock(long nanos) {
        onBlocking.run();
        Waits.prepare(driver, ended::isDone, nanos);
    }

    /** Runs the action that starts the operation, and returns this. */
    Promise<T> start(Pace pace, Runnable action) {
        operation.setOnEnd(() -> {
            ended.complete(true);
            if (startedOrEnded.getAndSet(true)) {
                driver.dispatch(Callback.of(pace, Callback.Kind.FUTURE, this::settle));
            }
        });
        action.run();
        if (startedOrEnded.getAndSet(true)) {
            settle();
        }
        return this;
    }

    private void settle() {
        if (!operation.isDone() || settled.getAndSet(true)) {
            return;
        }
        Failure failure = operation.failure();
        try {
            if (failure != null) {
                throw TransportException.of(failure);
            }
            T value = result.get();
            if (!complete(value)) {
                discard.accept(value);
            }
        } catch (TransportException failed) {
            completeExceptionally(failed);
        }
    }

    @Override
    public boolean complete(T value) {
        try {
            return super.complete(value);
        } finally {
            ended.complete(true);
        }
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
        try {
            return super.completeExceptionally(failure);
        } finally {
            ended.complete(true);
        }
    }

    @Override
    public boolean cancel(boolean interrupts) {
        try {
            return super.cancel(interrupts);
        } finally {
            ended.complete(true);
        }
    }

    @Override
    public T join() {
        if (!isDone()) {
            // An interrupt would end the helping, but does not end a join.
            boolean interrupted = false;
            for (boolean again = true; again; interrupted |= again) {
                prepareToBlock(Waits.UNTIL_ENDED);
                again = Thread.interrupted();
            }
            ended.join();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
            settle();
        }
        return super.join();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        if (!isDone()) {
            prepareToBlock(Waits.UNTIL_ENDED);
            ended.get();
            settle();
        }
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        long nanos = unit.toNanos(timeout);
        long start = driver.now();
        if (!isDone()) {
            prepareToBlock(nanos);
            ended.get(nanos - (driver.now() - start), TimeUnit.NANOSECONDS);
            settle();
        }
        // Another thread may be settling it just now.
        return super.get();
    }
}
