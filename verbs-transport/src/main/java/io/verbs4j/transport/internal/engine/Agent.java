package io.verbs4j.transport.internal.engine;

import java.net.InetSocketAddress;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What an engine owns, and how a connection's parts get its attention. An exception ends only the agent that threw it. */
abstract class Agent {
    final Engine engine;
    final Host host;
    final Clock clock;

    // The engine keeps these.
    final AtomicBoolean scheduled = new AtomicBoolean();
    boolean touched;
    int index;
    long advancedInPoll = -1;
    boolean advancedAgain;

    /** The agent needs no tick before this time, unless it advances meanwhile. */
    long quietUntil;

    private int jobs;

    Agent(Engine engine) {
        this.engine = engine;
        host = engine.host;
        clock = engine.clock;
    }

    /** Does whatever has become possible. */
    abstract void advance();

    /** Checks its deadlines, ten times a second. */
    abstract void tick();

    /** A port has gone down, has come up, or has been reset. */
    abstract void onPortChanged(EnginePort port);

    /** Ends it, unless it has ended. */
    abstract void end(Failure failure);

    /** Returns the peer's address, for messages. */
    abstract String peer();

    abstract InetSocketAddress peerAddress();

    /** Has it advance at the end of this poll. Only the engine's own code calls it. */
    final void touch() {
        engine.touch(this);
    }

    /** Has it advance in the next poll. Any thread may call it. */
    final void schedule() {
        engine.schedule(this);
    }

    /** Has it advance now, if the caller drives the engine, and else in the next poll. */
    final void advanceOrSchedule() {
        engine.advanceOrSchedule(this);
    }

    /** Runs the command in the next poll. Any thread may call it. */
    final void execute(Runnable command) {
        engine.execute(() -> {
            try {
                touch();
                command.run();
            } catch (RuntimeException | Error thrown) {
                fail(thrown);
            }
        });
    }

    /** Runs slow work on another thread, and then one of the two actions in a poll. */
    final <T> void offload(Supplier<T> work, Consumer<T> then, Consumer<Throwable> otherwise) {
        offload(host.slowWork, work, then, otherwise);
    }

    final <T> void offload(Executor threads, Supplier<T> work, Consumer<T> then, Consumer<Throwable> otherwise) {
        threads.execute(() -> {
            try {
                T result = work.get();
                finishJob(() -> then.accept(result));
            } catch (RuntimeException | Error thrown) {
                finishJob(() -> otherwise.accept(thrown));
            }
        });
        jobs++;
    }

    private void finishJob(Runnable action) {
        execute(() -> {
            jobs--;
            action.run();
        });
    }

    /** Returns whether nothing has happened to it since a tick found nothing to do. Then nothing waits for a completion. */
    final boolean isQuiet() {
        return quietUntil > 0;
    }

    final boolean hasJobs() {
        return jobs > 0;
    }

    /** Ends the connection unless the peer has kept to the protocol. */
    final void require(boolean kept, String otherwise) {
        if (!kept) {
            throw breach(otherwise);
        }
    }

    final FatalException breach(String what) {
        return new FatalException(
                Failure.Kind.PROTOCOL_ERROR.because("The peer at " + peer() + " broke the protocol: " + what + "."));
    }

    final void fail(Throwable thrown) {
        if (thrown instanceof FatalException fatal) {
            end(fatal.failure);
            return;
        }
        end(Failure.Kind.OUT_OF_RESOURCES.because("The transport failed on this endpoint: " + thrown + ".", thrown));
        if (!(thrown instanceof OutOfMemoryError)) {
            host.onDefect.accept(thrown);
        }
    }
}
