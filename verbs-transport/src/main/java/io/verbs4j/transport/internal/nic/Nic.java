package io.verbs4j.transport.internal.nic;

/** One port, with the completion queue of all its links. */
public interface Nic {
    /** The most requests that a link may have outstanding. */
    int SEND_DEPTH = 32;

    String name();

    default RequestLimits limits() {
        return RequestLimits.HARDWARE;
    }

    /** Returns the kind of network. Only ports of the same kind can reach each other. */
    String network();

    /** Returns the port's IP address as 16 bytes, or nothing if it is not addressed by one. */
    byte[] address();

    Link createLink(Link.Listener listener);

    /**
     * Waits for completions, and hands them to their links' listeners. One thread at a time calls it. It returns false once
     * the port has closed or failed.
     */
    boolean poll();
}
