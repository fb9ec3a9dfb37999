package io.verbs4j.nio;

import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectionKey;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A channel's registration with our selector. It stands for a key of the JDK's selector too, while the channel has a socket to watch. */
final class Key extends AbstractSelectionKey {
    final @Nullable Selectable ours;

    /** Whether it waits for its selector to look at it. */
    final AtomicBoolean queued = new AtomicBoolean();

    @Nullable
    Key nextSignalled;

    // Only the selecting thread uses these.
    int foundOps;
    volatile int readyOps;

    private final StreamSelector selector;
    private final SelectableChannel channel;
    private volatile int interest;
    private volatile @Nullable SelectionKey inner;
    private volatile @Nullable SelectionKey anchor;

    Key(StreamSelector selector, SelectableChannel channel, int interest) {
        this.selector = selector;
        this.channel = channel;
        this.interest = interest;
        ours = channel instanceof Selectable selectable ? selectable : null;
    }

    @Override
    public SelectableChannel channel() {
        return channel;
    }

    /** {@link #cancel} is final, but calls this. A channel may be made blocking at once afterwards, for which all its keys must be invalid. */
    @Override
    public Selector selector() {
        if (!isValid()) {
            cancelJdkKeys();
        }
        return selector;
    }

    void cancelJdkKeys() {
        Optional.ofNullable(inner).ifPresent(SelectionKey::cancel);
        Optional.ofNullable(anchor).ifPresent(SelectionKey::cancel);
    }

    /**
     * The JDK frees a closed channel's descriptor only if one of its own selectors drops the channel's last key. So a channel of the
     * JDK's, which has this key too, gets a third one that is dropped last.
     */
    void anchorIn(Selector anchors) throws ClosedChannelException {
        anchor = channel.register(anchors, 0);
    }

    /** Brings the JDK's key up to date. */
    void watchIn(Selector jdk) {
        SelectableChannel socket = ours == null ? channel : ours.watchedSocket();
        SelectionKey current = inner;
        try {
            if (current != null) {
                current.interestOps(interest);
            } else if (socket != null && isValid()) {
                inner = socket.register(jdk, interest, this);
                if (!isValid()) {
                    cancelJdkKeys();
                }
            }
        } catch (ClosedChannelException | CancelledKeyException | IllegalBlockingModeException closedOrCancelled) {
            // Another thread has just made this key invalid too, or is about to.
        }
    }

    /** Returns which operations are ready that the JDK's selector knows nothing of. */
    int ownReadyOps() {
        return ours == null || !isValid() ? 0 : ours.readyOps(interest);
    }

    void signal() {
        selector.lookAt(this);
    }

    @Override
    public int interestOps() {
        requireValid();
        return interest;
    }

    @Override
    public SelectionKey interestOps(int ops) {
        requireValid();
        if ((ops & ~channel.validOps()) != 0) {
            throw new IllegalArgumentException("The channel does not have the operations " + ops + ".");
        }
        if (interest != ops) {
            interest = ops;
            signal();
        }
        return this;
    }

    @Override
    public int readyOps() {
        requireValid();
        return readyOps;
    }

    private void requireValid() {
        if (!isValid()) {
            throw new CancelledKeyException();
        }
    }
}
