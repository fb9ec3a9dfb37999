package io.verbs4j.transport.internal.nic;

/** One port. */
public interface Nic {
    /** The most requests that a link may have outstanding. */
    int SEND_DEPTH = 32;

    /** A key that a link can bind to a range for its peer. Like mlx5, a device may repeat a key after 256 bindings. */
    interface Window {
        /** It takes a while. */
        void close();
    }

    String name();

    default RequestLimits limits() {
        return RequestLimits.HARDWARE;
    }

    /** Returns the kind of network. Only ports of the same kind can reach each other. */
    String network();

    /** Returns the port's IP address as 16 bytes, or nothing if it is not addressed by one. */
    byte[] address();

    /** The action may run on any thread, and must be quick. */
    LinkQueue openQueue(Runnable onNotification);

    /** It is a command to the firmware, which takes a while. */
    Window createWindow();
}
