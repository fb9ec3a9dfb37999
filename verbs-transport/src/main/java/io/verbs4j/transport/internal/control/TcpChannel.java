package io.verbs4j.transport.internal.control;

import io.verbs4j.transport.internal.wire.Frames;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A control channel on a socket, which only its network's thread touches. */
final class TcpChannel implements ControlChannel {
    /** A side has a few frames for each rail on their way at once. A peer that sends or ignores more is at fault. */
    private static final int MAX_WAITING_FRAMES = 1024;

    private static final byte[] NOTHING = {};

    private final TcpNetwork network;
    private final InetSocketAddress peerAddress;
    private final Queue<List<byte[]>> received = new ConcurrentLinkedQueue<>();
    private final ArrayDeque<ByteBuffer> unsent = new ArrayDeque<>(1);
    private volatile Runnable onNews = () -> {};
    private volatile @Nullable IOException failure;
    private volatile @Nullable InetSocketAddress localAddress;
    private @Nullable SocketChannel socket;
    private byte[] partial = NOTHING;
    private boolean closing;

    TcpChannel(TcpNetwork network, InetSocketAddress peerAddress) {
        this.network = network;
        this.peerAddress = peerAddress;
    }

    void dial(InetSocketAddress source) {
        try {
            if (peerAddress.isUnresolved()) {
                throw new UnknownHostException("its name is unknown");
            }
            SocketChannel opened = network.selector.provider().openSocketChannel();
            socket = opened;
            opened.bind(source).configureBlocking(false);
            opened.connect(peerAddress);
            adopt(opened);
        } catch (IOException failed) {
            fail(failed);
        } catch (IllegalArgumentException unsuitableAddress) {
            fail(new IOException("the address " + source + " cannot be used for it", unsuitableAddress));
        }
    }

    void adopt(SocketChannel opened) {
        socket = opened;
        try {
            Consumer<SelectionKey> action = this::onReady;
            opened.setOption(StandardSocketOptions.TCP_NODELAY, true)
                    .setOption(StandardSocketOptions.SO_KEEPALIVE, true)
                    .configureBlocking(false)
                    .register(
                            network.selector,
                            opened.isConnected() ? SelectionKey.OP_READ : SelectionKey.OP_CONNECT,
                            action);
        } catch (IOException failed) {
            fail(failed);
        }
    }

    private void onReady(SelectionKey key) {
        SocketChannel open = (SocketChannel) key.channel();
        try {
            if (open.finishConnect()) {
                localAddress = (InetSocketAddress) open.getLocalAddress();
                read(open);
                flush();
            }
        } catch (IOException failed) {
            fail(failed);
        }
    }

    private void read(SocketChannel open) throws IOException {
        ByteBuffer input = network.input.clear().put(partial);
        if (open.read(input) < 0) {
            throw new EOFException("it closed the TCP connection");
        }
        if (closing) {
            partial = NOTHING;
            return;
        }
        input.flip();
        for (List<byte[]> frame = Frames.decode(input); frame != null; frame = Frames.decode(input)) {
            requireFew(received.size());
            received.add(frame);
            onNews.run();
        }
        partial = input.hasRemaining() ? new byte[input.remaining()] : NOTHING;
        input.get(partial);
    }

    private static void requireFew(int frames) throws ProtocolException {
        if (frames >= MAX_WAITING_FRAMES) {
            throw new ProtocolException("it flooded the TCP connection, or does not read it");
        }
    }

    private void flush() {
        SocketChannel open = socket;
        if (open == null || !open.isConnected() || failure != null) {
            return;
        }
        try {
            while (!unsent.isEmpty()) {
                open.write(unsent.element());
                if (unsent.element().hasRemaining()) {
                    break;
                }
                unsent.remove();
            }
            if (closing && unsent.isEmpty()) {
                open.shutdownOutput();
            }
        } catch (IOException peerHasLeft) {
            // Its last frames may still be unread, and reading finds the end after them.
            unsent.clear();
        }
        open.keyFor(network.selector)
                .interestOps(SelectionKey.OP_READ | (unsent.isEmpty() ? 0 : SelectionKey.OP_WRITE));
    }

    private void fail(IOException cause) {
        if (failure == null) {
            failure = cause;
            unsent.clear();
            if (socket != null) {
                TcpNetwork.closeQuietly(socket);
            }
            onNews.run();
        }
    }

    @Override
    public void watch(Runnable action) {
        onNews = action;
        action.run();
    }

    @Override
    public @Nullable List<byte[]> receive() throws IOException {
        IOException ended = failure;
        List<byte[]> frame = received.poll();
        if (frame == null && ended != null) {
            throw ended;
        }
        return frame;
    }

    @Override
    public void send(List<byte[]> frame) {
        network.execute(() -> {
            try {
                requireFew(unsent.size());
                if (failure == null && !closing) {
                    unsent.add(Frames.encode(frame));
                    flush();
                }
            } catch (ProtocolException flooded) {
                fail(flooded);
            }
        });
    }

    @Override
    public InetSocketAddress localAddress() {
        return Objects.requireNonNull(localAddress);
    }

    @Override
    public InetSocketAddress peerAddress() {
        return peerAddress;
    }

    /** Closing a socket that has unread bytes resets it, which can lose our last frame. So it waits for the peer to close. */
    @Override
    public void close() {
        onNews = () -> {};
        network.execute(() -> {
            closing = true;
            received.clear();
            flush();
            Runnable end = () -> fail(new EOFException("this side closed the TCP connection"));
            if (socket != null && socket.isConnected()) {
                network.later(end);
            } else {
                end.run();
            }
        });
    }
}
