package io.verbs4j.netty;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.ThreadAwareExecutor;
import io.verbs4j.transport.Transport;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Makes an event loop group for the RDMA channels. The transport's own threads poll the devices, so such a loop only runs tasks.
 *
 * {@snippet :
 * EventLoopGroup group = new MultiThreadIoEventLoopGroup(RdmaIoHandler.newFactory(transport));
 * new Bootstrap().group(group).channel(RdmaSocketChannel.class).handler(initializer).connect(host, port);
 * }
 */
public final class RdmaIoHandler implements IoHandler {
    private final Transport transport;
    private final ThreadAwareExecutor executor;
    private final Set<IoHandle> handles = new HashSet<>();
    private final Semaphore wakeUps = new Semaphore(0);

    private RdmaIoHandler(Transport transport, ThreadAwareExecutor executor) {
        this.transport = transport;
        this.executor = executor;
    }

    /**
     * Returns what {@code MultiThreadIoEventLoopGroup} takes.
     *
     * @param transport the channels listen and connect through it; close it after the group has shut down
     * @return the factory
     */
    public static IoHandlerFactory newFactory(Transport transport) {
        Objects.requireNonNull(transport, "transport");
        return executor -> new RdmaIoHandler(transport, executor);
    }

    @Override
    public int run(IoHandlerContext context) {
        if (context.canBlock()) {
            try {
                boolean _ = wakeUps.tryAcquire(context.delayNanos(System.nanoTime()), TimeUnit.NANOSECONDS);
            } catch (InterruptedException ignored) {
                // Netty stops a loop by a task, so this only ends the wait.
            }
        }
        wakeUps.drainPermits();
        return 0;
    }

    @Override
    public void wakeup() {
        if (!executor.isExecutorThread(Thread.currentThread())) {
            wakeUps.release();
        }
    }

    @Override
    public boolean isCompatible(Class<? extends IoHandle> type) {
        return type.equals(ChannelHandle.class);
    }

    @Override
    public IoRegistration register(IoHandle handle) {
        handles.add((ChannelHandle) handle);
        return new Registration(handle);
    }

    @Override
    public void prepareToDestroy() {
        List.copyOf(handles).forEach(handle -> ((ChannelHandle) handle).close());
    }

    /** Its attachment is the transport. Only the event loop uses it. */
    private final class Registration implements IoRegistration {
        private final IoHandle handle;

        Registration(IoHandle handle) {
            this.handle = handle;
        }

        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Netty's interface is declared so.
        public <T> T attachment() {
            return (T) transport;
        }

        @Override
        public long submit(IoOps operations) {
            throw new UnsupportedOperationException("The RDMA channels submit no operations to their event loop.");
        }

        @Override
        public boolean isValid() {
            return handles.contains(handle);
        }

        @Override
        public boolean cancel() {
            return handles.remove(handle);
        }
    }
}
