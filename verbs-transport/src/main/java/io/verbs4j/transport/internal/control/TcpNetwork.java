package io.verbs4j.transport.internal.control;

import io.verbs4j.transport.internal.concurrent.Mailbox;
import io.verbs4j.transport.internal.concurrent.Uncaught;
import io.verbs4j.transport.internal.concurrent.WorkerPool;
import io.verbs4j.transport.internal.wire.Frames;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The one thread that serves all of a transport's TCP sockets, so that an engine makes no system call for them. */
public final class TcpNetwork implements ControlNetwork {
    private static final int BACKLOG = 1024;
    private static final int CLIENTS_PER_TURN = 64;

    /** How long a socket waits for its peer to close, a listener rests after a failure, and a caller waits for this thread. */
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    private record Timer(long dueAt, Runnable action) {}

    final Selector selector;

    /** It holds a partial frame, and at least as much again of new bytes. */
    final ByteBuffer input = ByteBuffer.allocate(2 * Frames.MAX_BYTES);

    private final Mailbox<Runnable> commands = new Mailbox<>();
    private final ArrayDeque<Timer> timers = new ArrayDeque<>();
    private final Thread thread;
    private boolean closed;

    public TcpNetwork(SelectorProvider sockets) {
        try {
            selector = sockets.openSelector();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        try {
            thread = WorkerPool.daemons("verbs4j-control").newThread(this::serve);
            thread.start();
        } catch (OutOfMemoryError refused) {
            closeQuietly(selector);
            throw refused;
        }
    }

    @Override
    public Port listen(InetSocketAddress address, Consumer<ControlChannel> onClient) throws IOException {
        ServerSocketChannel socket = selector.provider().openServerSocketChannel();
        try {
            InetSocketAddress bound =
                    (InetSocketAddress) socket.bind(address, BACKLOG).getLocalAddress();
            Consumer<SelectionKey> action = key -> accept(key, onClient);
            socket.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT, action);
            selector.wakeup();
            return new Port(bound, () -> stopListening(socket));
        } catch (IOException | RuntimeException failure) {
            socket.close();
            throw failure;
        }
    }

    private void accept(SelectionKey key, Consumer<ControlChannel> onClient) {
        try {
            for (int count = 0; count < CLIENTS_PER_TURN; count++) {
                SocketChannel client = ((ServerSocketChannel) key.channel()).accept();
                if (client == null) {
                    return;
                }
                TcpChannel channel =
                        new TcpChannel(this, (InetSocketAddress) client.socket().getRemoteSocketAddress());
                channel.adopt(client);
                onClient.accept(channel);
            }
        } catch (IOException outOfDescriptors) {
            key.interestOps(0);
            later(() -> {
                if (key.isValid()) {
                    key.interestOps(SelectionKey.OP_ACCEPT);
                }
            });
        }
    }

    /** The kernel frees the port only when the selector has let go of it, which it does in its next turn. */
    private void stopListening(ServerSocketChannel socket) {
        CountDownLatch freed = new CountDownLatch(1);
        execute(() -> {
            closeQuietly(socket);
            execute(freed::countDown);
        });
        try {
            if (thread.isAlive() && !freed.await(PATIENCE.toNanos(), TimeUnit.NANOSECONDS)) {
                closeQuietly(socket);
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public ControlChannel connect(InetSocketAddress address, InetSocketAddress source) {
        TcpChannel channel = new TcpChannel(this, address);
        execute(() -> channel.dial(source));
        return channel;
    }

    void execute(Runnable command) {
        commands.add(command);
        selector.wakeup();
    }

    /** Runs the action after the patience. Only this network's thread calls it. */
    void later(Runnable action) {
        timers.add(new Timer(System.nanoTime() + PATIENCE.toNanos(), action));
    }

    @SuppressWarnings("unchecked") // Every key's attachment is such an action.
    private void serve() {
        Consumer<SelectionKey> dispatch = key -> {
            if (key.isValid()) {
                ((Consumer<SelectionKey>) key.attachment()).accept(key);
            }
        };
        while (!closed) {
            try {
                selector.select(dispatch, timers.isEmpty() ? 0 : PATIENCE.toMillis() / 4);
                for (int count = commands.size(); count > 0; count--) {
                    Runnable command = commands.poll();
                    if (command != null) {
                        command.run();
                    }
                }
                while (!timers.isEmpty() && System.nanoTime() - timers.element().dueAt >= 0) {
                    timers.remove().action.run();
                }
            } catch (Throwable failure) {
                selector.wakeup(); // Commands may be left.
                Uncaught.report(failure);
            }
        }
        selector.keys().forEach(key -> closeQuietly(key.channel()));
        closeQuietly(selector);
    }

    static void closeQuietly(AutoCloseable resource) {
        try {
            resource.close();
        } catch (Exception failure) {
            // The descriptor is released all the same.
        }
    }

    @Override
    public void close() {
        execute(() -> closed = true);
        try {
            thread.join(PATIENCE);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
