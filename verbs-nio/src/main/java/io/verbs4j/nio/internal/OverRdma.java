package io.verbs4j.nio.internal;

import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Transport;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A socket channel that may be connected over RDMA. */
public interface OverRdma {
    /** Returns null unless it is connected on this transport, and the JVM is not exiting. The messages of the endpoint become bytes of the channel, in order. */
    @Nullable
    Endpoint endpointOn(Transport transport);

    /** Call it after each such message. If the JVM has begun to exit meanwhile, it sees to the delivery. */
    void afterSend() throws IOException;
}
