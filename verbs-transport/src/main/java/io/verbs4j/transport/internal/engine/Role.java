package io.verbs4j.transport.internal.engine;

import io.verbs4j.transport.internal.wire.Frame;
import io.verbs4j.transport.internal.wire.Hello;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * One side's part in setting rails up over TCP, for as long as the connection lives. After the two {@link Hello}s, the client tries
 * pairs of ports: it offers a link, the server answers with its own, and the client reads through it. If that works, both put the
 * link at the end of their rails. The client opens the connection when it has the first ones.
 */
interface Role {
    /** Returns the number that this side's grants carry. The peer's carry its complement. */
    long idOf(Hello peer);

    void start();

    /** The peer has greeted, and the endpoint has its memory. */
    void onGreeted(Hello peer);

    /** The endpoint cannot be had, for this reason. */
    void refuse(String reason);

    void onFrame(Frame frame) throws IOException;

    void onPortChanged(EnginePort port);

    /** Does what has become possible, and returns whether the connection has been opened. It is cheap if nothing has changed. */
    boolean advance() throws IOException;

    /** Returns the end of a sentence that says what has kept the connection from opening, or null if nothing is known. */
    default @Nullable String obstacle() {
        return null;
    }

    /** Checks its deadlines, and returns the time before which it needs no further tick. */
    long tick();
}
