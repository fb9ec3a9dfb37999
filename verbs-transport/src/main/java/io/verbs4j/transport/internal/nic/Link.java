package io.verbs4j.transport.internal.nic;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;

/**
 * One end of a reliable connection between two ports. Its requests complete in order. A post never throws and never calls
 * the listener: a failure arrives later, on another thread. One thread at a time posts, and none after the close has begun.
 */
public interface Link {
    /** Takes a link's completions. */
    interface Listener {
        /** The oldest outstanding request has succeeded. */
        void onCompleted();

        /** A notification of the peer has arrived with its bytes, and has used up a receive. */
        void onNotified(int immediate);

        /** The link carries no more. It was denied if the peer refused a request, which no other link would change. */
        void onFailed(String cause, boolean denied);
    }

    /** A range of memory that this link's peer may reach. */
    interface Window {
        RemoteRegion remoteView();
    }

    /** Returns what the peer needs in order to connect. The side that connects first sends it afterwards. */
    byte[] address();

    /** Throws if the address is malformed, or if there is no path to it. */
    void connect(byte[] peer);

    /** Posts a receive for one notification. It takes no bytes, but has to name some memory. */
    void receive(Memory any);

    void write(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset);

    /** Gives the peer the immediate, after writing the bytes to its memory if there are any. */
    void notifyPeer(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset, int immediate);

    void read(Memory local, long offset, int length, RemoteRegion remote, long remoteOffset);

    /** Posts the binding of a window. */
    Window bind(Memory local, long offset, long length, Access[] access);

    /** Posts the end of the peer's access. */
    void invalidate(Window window);

    /** Takes back a window whose invalidation has completed. */
    void recycle(Window window);

    /** Once it returns, neither the NIC nor the peer touches memory through this link. It may be called again. */
    void close();
}
