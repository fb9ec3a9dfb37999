package io.verbs4j.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoRegistration;
import io.verbs4j.transport.Transport;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Ties a channel to its event loop: it finds the loop's transport, and runs the channel's reads there. */
final class ChannelHandle implements IoHandle {
    private final Channel channel;
    private final Runnable read;
    private final AtomicBoolean readScheduled = new AtomicBoolean();
    private @Nullable IoRegistration registration;

    /** Whether the pipeline has asked for data that it has not got yet. */
    private volatile boolean readWanted;

    ChannelHandle(Channel channel, Runnable read) {
        this.channel = channel;
        this.read = read;
    }

    static boolean suits(EventLoop loop) {
        return loop instanceof IoEventLoop io && io.isCompatible(ChannelHandle.class);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The promise takes the result.
    void register(ChannelPromise promise) {
        var registered = ((IoEventLoop) channel.eventLoop()).register(this);
        registered.addListener(_ -> {
            if (registered.isSuccess()) {
                registration = registered.getNow();
                promise.setSuccess();
            } else {
                promise.setFailure(registered.cause());
            }
        });
    }

    void deregister() {
        if (registration != null) {
            registration.cancel();
        }
    }

    Transport transport() {
        return Objects.requireNonNull(registration).attachment();
    }

    void setReadWanted(boolean wanted) {
        readWanted = wanted;
    }

    /** Has the channel read soon, if the pipeline wants that. Any thread may call it. */
    void scheduleRead() {
        if (readWanted && readScheduled.compareAndSet(false, true)) {
            execute(() -> {
                readScheduled.set(false);
                if (readWanted && channel.isRegistered() && channel.isOpen()) {
                    read.run();
                }
            });
        }
    }

    /** Runs a task on the event loop, and returns false if that has shut down. It has closed the channel then. */
    boolean execute(Runnable task) {
        EventLoop loop = channel.eventLoop();
        try {
            loop.execute(() -> {
                if (loop.equals(channel.eventLoop())) {
                    task.run();
                } else {
                    execute(task); // The channel has moved to another loop meanwhile.
                }
            });
            return true;
        } catch (RejectedExecutionException shutDown) {
            return false;
        }
    }

    @Override
    public void handle(IoRegistration source, IoEvent event) {}

    @Override
    public void close() {
        channel.unsafe().close(channel.unsafe().voidPromise());
    }
}
