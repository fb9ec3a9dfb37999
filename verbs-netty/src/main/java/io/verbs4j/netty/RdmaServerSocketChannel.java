package io.verbs4j.netty;

import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.List;

/** Accepts clients over RDMA, and plain ones on the same port. Its event loop must be one of {@link RdmaIoHandler}. */
public final class RdmaServerSocketChannel extends NioServerSocketChannel {
    /** Creates a channel, which takes the transport of the event loop that it is registered with. */
    public RdmaServerSocketChannel() {
        super(RdmaIoHandler.SHARED);
    }

    @Override
    protected int doReadMessages(List<Object> accepted) throws IOException {
        SocketChannel client = javaChannel().accept();
        if (client == null) {
            return 0;
        }
        try {
            accepted.add(new RdmaSocketChannel(this, client));
            return 1;
        } catch (RuntimeException | OutOfMemoryError failure) {
            client.close();
            throw failure;
        }
    }
}
