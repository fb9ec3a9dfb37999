package io.verbs4j.nio;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The {@link ServerSocket} of a {@link ServerChannel}. Its address and options are those of the channel's own socket. */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // Some JDKs lock a socket that this one does not use.
final class ServerSocketAdaptor extends ServerSocket {
    private final ServerChannel channel;
    private final ServerSocket options;

    ServerSocketAdaptor(ServerChannel channel, ServerSocket options) throws IOException {
        this.channel = channel;
        this.options = options;
    }

    @Override
    public void bind(@Nullable SocketAddress address) throws IOException {
        bind(address, 0);
    }

    @Override
    public void bind(@Nullable SocketAddress address, int backlog) throws IOException {
        SocketAdaptor.asSocket(() -> channel.bind(address, backlog));
    }

    @Override
    public Socket accept() throws IOException {
        if (isClosed() || !isBound()) {
            throw new SocketException(isClosed() ? "Socket is closed" : "Socket is not bound yet");
        }
        SocketChannel client = channel.accept(getSoTimeout());
        if (client != null) {
            return client.socket();
        }
        if (channel.isBlocking()) {
            throw new SocketTimeoutException("Accept timed out");
        }
        throw new IllegalBlockingModeException();
    }

    @Override
    public <T> ServerSocket setOption(SocketOption<T> name, T value) throws IOException {
        channel.setOption(name, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> name) throws IOException {
        return channel.getOption(name);
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        return options.getInetAddress();
    }

    @Override
    public int getLocalPort() {
        return options.getLocalPort();
    }

    @Override
    public boolean isBound() {
        return options.isBound();
    }

    @Override
    public ServerSocketChannel getChannel() {
        return channel;
    }

    @Override
    public String toString() {
        return options.toString();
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
    public int getSoTimeout() throws IOException {
        return options.getSoTimeout();
    }

    @Override
    public void setReceiveBufferSize(int value) throws SocketException {
        options.setReceiveBufferSize(value);
    }

    @Override
    public int getReceiveBufferSize() throws SocketException {
        return options.getReceiveBufferSize();
    }
}
