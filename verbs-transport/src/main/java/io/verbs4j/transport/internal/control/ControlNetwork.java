package io.verbs4j.transport.internal.control;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.Consumer;

/** Where control channels come from. */
public interface ControlNetwork extends AutoCloseable {
    /**
     * A port that is listened on.
     *
     * @param close frees the port
     */
    record Port(InetSocketAddress address, Runnable close) {}

    /** The action takes each client, and must be quick. */
    Port listen(InetSocketAddress address, Consumer<ControlChannel> onClient) throws IOException;

    /** A failure shows in the channel. */
    ControlChannel connect(InetSocketAddress address, InetSocketAddress source);

    /** Sends the frames that are waiting, and then frees everything. */
    @Override
    void close();
}
