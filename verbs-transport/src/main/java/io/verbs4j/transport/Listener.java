package io.verbs4j.transport;

import io.verbs4j.transport.internal.control.ControlNetwork;
import java.net.InetSocketAddress;

/** Accepts connections at one address. */
public final class Listener implements AutoCloseable {
    private final Transport transport;
    private final ControlNetwork.Port port;

    Listener(Transport transport, ControlNetwork.Port port) {
        this.transport = transport;
        this.port = port;
    }

    /** {@return where it listens, with the port that was picked} */
    public InetSocketAddress address() {
        return port.address();
    }

    /** Accepts no more clients, and frees the port. The endpoints that it has accepted live on. */
    @Override
    public void close() {
        if (transport.forget(this)) {
            port.close().run();
        }
    }

    @Override
    public String toString() {
        return "listener at " + address();
    }
}
