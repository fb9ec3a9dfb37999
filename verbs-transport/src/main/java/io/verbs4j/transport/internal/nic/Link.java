package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;
import java.util.Collection;

/**
 * One end of a reliable connection between two ports. Its requests complete in order. A post never waits, throws or calls the
 * listener: a failure arrives in a later poll. One thread at a time posts, and none after the close has begun.
 */
public interface Link {
    /** Takes a link's completions, on the thread that polls its {@link LinkQueue}. */
    interface Listener {
        /** The oldest signaled request has succeeded, and so have all before it. */
        void onCompleted();

        /** A packet has filled the oldest receive. */
        void onReceived(int length, boolean hasImmediate, int immediate);

        /** The link carries no more. It was denied if the peer refused a request, which no other link would change. */
        void onFailed(String cause, boolean denied);
    }

    /** Returns what the peer needs in order to connect. The side that connects first sends it afterwards. */
    byte[] address();

    /** It may take a second, and throws if the address is malformed or there is no path to it. */
    void connect(byte[] peer);

    void receive(Memory local, long offset, int length);

    /** It is signaled. */
    void send(Memory local, long offset, int length);

    void sendWithImmediate(Memory local, long offset, int length, int immediate, boolean signaled);

    /** It is not signaled. Its completion would only say that the peer's NIC has the bytes, and not yet its memory. */
    void write(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset);

    /** It is signaled, and starts only when the reads before it have completed. */
    void writeAfterReads(Memory local, int length, RemoteRegion remote);

    /** The peer's earlier writes on this link have landed when it completes, if they went to the same device's memory. */
    void read(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset, boolean signaled);

    /** Posts the signaled binding of a window, and returns what the peer needs to use it. */
    RemoteRegion bind(Nic.Window window, Memory local, long offset, long length, Access[] access);

    /** Posts the signaled end of the peer's access. After its completion the window may be bound again. */
    void invalidate(Nic.Window window);

    /**
     * Closes the link and the keys that its peer may still use, which takes a while. Once it returns, neither the NIC nor the
     * peer touches memory through this link.
     */
    void close(Collection<Nic.Key> keys);
}
