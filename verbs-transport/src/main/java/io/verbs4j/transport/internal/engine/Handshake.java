package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.wire.Frame;
import io.verbs4j.transport.internal.wire.Hello;
import java.io.IOException;

/**
 * One side's part in setting a connection up over TCP. After the two {@link Hello}s, the client tries pairs of ports: it offers a
 * link, the server answers with its own, and the client reads through it and says whether that worked. Then the client opens the
 * connection.
 */
interface Handshake {
    /** Returns the number that the connection has. */
    long idOf(Hello peer);

    void start();

    /** The peer has greeted, and the endpoint has its memory. */
    void onGreeted(Hello peer);

    /** The endpoint cannot be had, for this reason. */
    void refuse(String reason);

    void onFrame(Frame frame) throws IOException;

    /** Returns whether the connection is open now. */
    boolean advance() throws IOException;
}
