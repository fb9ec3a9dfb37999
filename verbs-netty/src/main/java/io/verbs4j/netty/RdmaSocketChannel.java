package io.verbs4j.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.verbs4j.nio.internal.OverRdma;
import java.nio.channels.SocketChannel;

/** A connection over RDMA where both ends can, and over TCP elsewhere. Its event loop must be one of {@link RdmaIoHandler}. */
public final class RdmaSocketChannel extends NioSocketChannel {
    private final RegisteredWrites registered = new RegisteredWrites(this, (OverRdma) javaChannel());

    /** Creates a channel, which takes the transport of the event loop that it is registered with. */
    public RdmaSocketChannel() {
        super(RdmaIoHandler.SHARED);
    }

    RdmaSocketChannel(Channel parent, SocketChannel accepted) {
        super(parent, accepted);
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer outbound) throws Exception {
        for (int spins = config().getWriteSpinCount(); !registered.isFull(); ) {
            if (registered.sendSome(outbound)) {
                continue; // Its own limits end this.
            }
            if (!registered.findsAnyIn(outbound)) {
                super.doWrite(outbound);
                return;
            }
            // The messages before a registered buffer go one by one, since Netty would gather that buffer with them.
            spins -= doWrite0(outbound);
            if (spins <= 0) {
                incompleteWrite(spins < 0);
                return;
            }
        }
        clearOpWrite();
    }

    /** Goes on with what has been flushed, and flushes nothing more. */
    void resumeWriting() {
        unsafe().forceFlush();
    }
}
