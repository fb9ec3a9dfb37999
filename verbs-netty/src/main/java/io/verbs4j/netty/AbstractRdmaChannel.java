package io.verbs4j.netty;

import io.netty.channel.AbstractChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** What the two channels share. */
abstract class AbstractRdmaChannel extends AbstractChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

    final ChannelHandle handle = new ChannelHandle(this, this::readNow);

    private volatile boolean open = true;

    AbstractRdmaChannel(@Nullable Channel parent) {
        super(parent);
    }

    /** Hands the pipeline what has arrived. It runs on the event loop, when the pipeline has asked for that. */
    abstract void readNow();

    abstract boolean isReadable();

    /** Frees what the channel has. */
    abstract void release() throws IOException;

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public InetSocketAddress localAddress() {
        return (InetSocketAddress) super.localAddress();
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return (InetSocketAddress) super.remoteAddress();
    }

    @Override
    protected final boolean isCompatible(EventLoop loop) {
        return ChannelHandle.suits(loop);
    }

    @Override
    protected final void doRegister(ChannelPromise promise) {
        handle.register(promise);
    }

    @Override
    protected final void doDeregister() {
        handle.deregister();
    }

    @Override
    protected final void doBeginRead() {
        handle.setReadWanted(true);
        if (isReadable()) {
            handle.scheduleRead();
        }
    }

    @Override
    protected final void doDisconnect() throws IOException {
        doClose();
    }

    @Override
    protected final void doClose() throws IOException {
        open = false;
        release();
    }
}
