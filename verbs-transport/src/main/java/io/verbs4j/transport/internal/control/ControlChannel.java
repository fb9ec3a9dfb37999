package io.verbs4j.transport.internal.control;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A TCP connection that carries frames. No method waits. */
public interface ControlChannel {
    /** Has the action run, on any thread, whenever {@link #receive} has news. */
    void watch(Runnable onNews);

    /** Returns the next frame, or null if there is none yet. After the last frame it throws why the connection has ended. */
    @Nullable
    List<byte[]> receive() throws IOException;

    /** The frame waits if the channel is still connecting. A failure shows in {@link #receive}. */
    void send(List<byte[]> frame);

    /** It is known once a frame has arrived. */
    InetSocketAddress localAddress();

    InetSocketAddress peerAddress();

    /** Sends what is waiting, and then closes. It may be called again. */
    void close();
}
