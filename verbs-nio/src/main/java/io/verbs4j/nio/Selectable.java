package io.verbs4j.nio;

import io.verbs4j.transport.internal.stream.Pump;
import java.nio.channels.SelectableChannel;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One of our channels, as a selector sees it. Its operations may become ready over RDMA, on a socket of the JDK's, or both. */
interface Selectable {
    Keys keys();

    /** Returns the socket that the JDK's selector has to watch, or null. */
    @Nullable
    SelectableChannel watchedSocket();

    /** Returns which of the operations are ready without that socket. */
    int readyOps(int interest);

    /** Returns what has to be polled for it. */
    Pump pump();

    /** A channel that has not been bound or connected yet takes the network of its selector's provider. */
    void adopt(Network network);

    /** A channel's keys. Thread-safe. */
    final class Keys {
        private volatile Key[] all = {};

        synchronized void add(Key key) {
            Key[] more = Arrays.copyOf(all, all.length + 1);
            more[all.length] = key;
            all = more;
        }

        synchronized void remove(Key key) {
            all = Arrays.stream(all).filter(other -> other != key).toArray(Key[]::new);
        }

        /** Has each selector look at the channel again. */
        void signal() {
            for (Key key : all) {
                key.signal();
            }
        }
    }
}
