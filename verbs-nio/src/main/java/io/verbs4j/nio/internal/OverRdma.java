package io.verbs4j.nio.internal;

import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Transport;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A socket channel that may be connected over RDMA. */
public interface OverRdma {
    /** Returns null unless it is connected on this transport. The messages of the endpoint become bytes of the channel, in order. */
    @Nullable
    Endpoint endpointOn(Transport transport);

    /** Call it after each such message. If the JVM is exiting, it waits until the peer has that. */
    void afterSend() throws IOException;
}
