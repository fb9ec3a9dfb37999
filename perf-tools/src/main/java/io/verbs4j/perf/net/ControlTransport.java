package io.verbs4j.perf.net;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;

/** What carries the control connection's bytes. One thread may send while another reads. */
public interface ControlTransport extends AutoCloseable {
    /** The longest message that may be sent, and the room that reading one may need. */
    int MAX_MESSAGE = 4096;

    InetAddress localAddress();

    InetAddress peerAddress();

    /** Sends in one piece, since the C tools take a short read as fatal. */
    void send(byte[] message, Duration timeout) throws IOException;

    /** Appends what has arrived, waiting up to so long if nothing has. Returns false once the peer has closed. */
    boolean read(ByteBuffer into, long waitNanos) throws IOException;

    /** Says that we will send no more, if the carrier can. */
    void finishSending() throws IOException;

    @Override
    void close();
}
