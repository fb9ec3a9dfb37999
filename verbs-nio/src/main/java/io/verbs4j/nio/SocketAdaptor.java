package io.verbs4j.nio;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketImpl;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The {@link Socket} of a {@link StreamChannel}. Its options are those of the channel's own socket. */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // Some JDKs lock a socket that this one does not have.
final class SocketAdaptor extends Socket {
    private final StreamChannel channel;
    private final Socket options;

    @SuppressWarnings("NullAway") // It overrides all that would use the implementation.
    SocketAdaptor(StreamChannel channel, Socket options) throws SocketException {
        super((SocketImpl) null);
        this.channel = channel;
        this.options = options;
    }

    interface Step {
        void run() throws IOException;
    }

    /** Throws what a socket would in place of a channel's exceptions. */
    static void asSocket(Step step) throws IOException {
        try {
            step.run();
        } catch (ClosedByInterruptException interrupted) {
            throw interrupted;
        } catch (ClosedChannelException closed) {
            throw new SocketException("Socket is closed", closed);
        } catch (NotYetConnectedException unconnected) {
            throw new SocketException("Socket is not connected", unconnected);
        } catch (AlreadyConnectedException connected) {
            throw new SocketException("Already connected", connected);
        } catch (AlreadyBoundException bound) {
            throw new SocketException("Already bound", bound);
        } catch (UnsupportedAddressTypeException unsupported) {
            throw new SocketException("Unsupported address type", unsupported);
        }
    }

    @Override
    public void connect(SocketAddress remote) throws IOException {
        connect(remote, 0);
    }

    @Override
    public void connect(SocketAddress remote, int timeout) throws IOException {
        if (remote == null || timeout < 0) {
            throw new IllegalArgumentException("connect: The address can't be null, or the timeout negative");
        }
        if (remote instanceof InetSocketAddress address && address.isUnresolved() && channel.isOpen()) {
            channel.close();
            throw new UnknownHostException(address.getHostName());
        }
        requireBlocking();
        // The first to complete it decides whether the time was over.
        CompletableFuture<Boolean> timedOut = new CompletableFuture<>();
        if (timeout > 0) {
            // Half of the time is kept for TCP.
            CompletableFuture<?> _ = timedOut.copy()
                    .completeOnTimeout(true, timeout / 2, TimeUnit.MILLISECONDS)
                    .thenRun(channel::stopDialling);
            CompletableFuture<?> _ = timedOut.completeOnTimeout(true, timeout, TimeUnit.MILLISECONDS)
                    .thenAccept(this::closeIf);
        }
        try {
            asSocket(() -> channel.connect(remote));
        } catch (IOException failure) {
            timedOut.complete(false);
            if (!timedOut.join()) {
                throw failure;
            }
        } finally {
            timedOut.complete(false);
        }
        if (timedOut.join()) {
            channel.close();
            throw new SocketTimeoutException("Connect timed out");
        }
    }

    private void closeIf(boolean timedOut) {
        try {
            if (timedOut) {
                channel.close();
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private void requireBlocking() {
        if (!channel.isBlocking()) {
            throw new IllegalBlockingModeException();
        }
    }

    @Override
    public InputStream getInputStream() throws IOException {
        requireUsable(isInputShutdown(), "input");
        return new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] target, int offset, int length) throws IOException {
                Objects.checkFromIndexSize(offset, length, target.length);
                return length == 0 ? 0 : channel.read(target, offset, length);
            }

            @Override
            public int available() throws IOException {
                RdmaSocket rdma = channel.connected();
                return rdma != null
                        ? rdma.available()
                        : isInputShutdown() ? 0 : options.getInputStream().available();
            }

            @Override
            public void close() throws IOException {
                channel.close();
            }
        };
    }

    @Override
    public OutputStream getOutputStream() throws IOException {
        requireUsable(isOutputShutdown(), "output");
        return new OutputStream() {
            @Override
            public void write(int one) throws IOException {
                write(new byte[] {(byte) one}, 0, 1);
            }

            @Override
            public void write(byte[] source, int offset, int length) throws IOException {
                for (ByteBuffer rest = ByteBuffer.wrap(source, offset, length); rest.hasRemaining(); ) {
                    requireBlocking();
                    channel.write(rest);
                }
            }

            @Override
            public void close() throws IOException {
                channel.close();
            }
        };
    }

    private void requireUsable(boolean isShut, String half) throws SocketException {
        if (isClosed() || !isConnected() || isShut) {
            throw new SocketException(
                    isClosed()
                            ? "Socket is closed"
                            : isShut ? "Socket " + half + " is shutdown" : "Socket is not connected");
        }
    }

    @Override
    public void sendUrgentData(int data) throws IOException {
        asSocket(() -> {
            if (channel.connected() != null) {
                throw new SocketException("Urgent data is not supported over RDMA");
            }
        });
        options.sendUrgentData(data);
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        InetSocketAddress address = channel.remoteAddress();
        return address == null ? null : address.getAddress();
    }

    @Override
    public InetAddress getLocalAddress() {
        InetSocketAddress address = channel.localAddress();
        return address == null || isClosed() ? new InetSocketAddress(0).getAddress() : address.getAddress();
    }

    @Override
    public int getPort() {
        InetSocketAddress address = channel.remoteAddress();
        return address == null ? 0 : address.getPort();
    }

    @Override
    public int getLocalPort() {
        InetSocketAddress address = channel.localAddress();
        return address == null ? -1 : address.getPort();
    }

    @Override
    public <T> Socket setOption(SocketOption<T> name, T value) throws IOException {
        channel.setOption(name, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> name) throws IOException {
        return channel.getOption(name);
    }

    @Override
    public String toString() {
        return isConnected()
                ? "Socket[addr=" + getInetAddress() + ",port=" + getPort() + ",localport=" + getLocalPort() + "]"
                : "Socket[unconnected]";
    }

    @Override
    public void bind(@Nullable SocketAddress address) throws IOException {
        asSocket(() -> channel.bind(address));
    }

    @Override
    public void shutdownInput() throws IOException {
        asSocket(channel::shutdownInput);
    }

    @Override
    public void shutdownOutput() throws IOException {
        asSocket(channel::shutdownOutput);
    }

    @Override
    public boolean isInputShutdown() {
        return channel.isInputShut();
    }

    @Override
    public boolean isOutputShutdown() {
        return channel.isOutputShut();
    }

    @Override
    public boolean isConnected() {
        return channel.isConnected();
    }

    @Override
    public boolean isBound() {
        return channel.localAddress() != null;
    }

    @Override
    public @Nullable SocketAddress getLocalSocketAddress() {
        return channel.localAddress();
    }

    @Override
    public @Nullable SocketAddress getRemoteSocketAddress() {
        return channel.remoteAddress();
    }

    @Override
    public SocketChannel getChannel() {
        return channel;
    }

    @Override
    public void setSoLinger(boolean on, int seconds) throws SocketException {
        options.setSoLinger(on, seconds);
    }

    @Override
    public int getSoLinger() throws SocketException {
        return options.getSoLinger();
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return channel.supportedOptions();
    }

    @Override
    public boolean isClosed() {
        return !channel.isOpen();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    @Override
    public void setTcpNoDelay(boolean value) throws SocketException {
        options.setTcpNoDelay(value);
    }

    @Override
    public boolean getTcpNoDelay() throws SocketException {
        return options.getTcpNoDelay();
    }

    @Override
    public void setOOBInline(boolean value) throws SocketException {
        options.setOOBInline(value);
    }

    @Override
    public boolean getOOBInline() throws SocketException {
        return options.getOOBInline();
    }

    @Override
    public void setKeepAlive(boolean value) throws SocketException {
        options.setKeepAlive(value);
    }

    @Override
    public boolean getKeepAlive() throws SocketException {
        return options.getKeepAlive();
    }

    @Override
    public void setReuseAddress(boolean value) throws SocketException {
        options.setReuseAddress(value);
    }

    @Override
    public boolean getReuseAddress() throws SocketException {
        return options.getReuseAddress();
    }

    @Override
    public void setSoTimeout(int value) throws SocketException {
        options.setSoTimeout(value);
    }

    @Override
    public int getSoTimeout() throws SocketException {
        return options.getSoTimeout();
    }

    @Override
    public void setSendBufferSize(int value) throws SocketException {
        options.setSendBufferSize(value);
    }

    @Override
    public int getSendBufferSize() throws SocketException {
        return options.getSendBufferSize();
    }

    @Override
    public void setReceiveBufferSize(int value) throws SocketException {
        options.setReceiveBufferSize(value);
    }

    @Override
    public int getReceiveBufferSize() throws SocketException {
        return options.getReceiveBufferSize();
    }

    @Override
    public void setTrafficClass(int value) throws SocketException {
        options.setTrafficClass(value);
    }

    @Override
    public int getTrafficClass() throws SocketException {
        return options.getTrafficClass();
    }
}
