package io.verbs4j.transport.internal.stream;

import io.verbs4j.transport.internal.engine.Connection;
import io.verbs4j.transport.internal.engine.Failure;
import io.verbs4j.transport.internal.engine.Operation;
import io.verbs4j.transport.internal.engine.Send;
import io.verbs4j.transport.internal.engine.Session;
import io.verbs4j.transport.internal.wire.Frame;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.List;

/**
 * A connection as two streams of bytes. No method waits or polls. The bytes travel as messages, which the reader takes straight
 * from the inbox. An empty message says that the sender's process is exiting, and from then on waits for each write to arrive.
 */
public final class ByteStream {
    /** The public API's objects, whose package lies above. Messages that are sent on the endpoint are part of the stream. */
    public final Object endpoint;

    public final Object transport;
    public final Handover handover;
    private final Connection connection;
    private final Session session;
    private final StreamInput input;
    private final Runnable forgetLoss;
    private volatile Runnable onChange = () -> {};

    /** Whether the peer had every byte when the exit was announced, and none has been written since. */
    private volatile boolean peerHadAllAtExit;

    /**
     * @param forgetLoss keeps the transport from reporting this connection's lost bytes when it closes
     * @param onGone runs when the connection has no memory any more
     */
    public ByteStream(
            Object transport,
            Object endpoint,
            Connection connection,
            Session session,
            Runnable forgetLoss,
            Runnable onGone) {
        this.transport = transport;
        this.endpoint = endpoint;
        this.connection = connection;
        this.session = session;
        this.forgetLoss = forgetLoss;
        input = new StreamInput(connection, session.inbox, onGone);
        session.setRequestTimeout(Long.MAX_VALUE); // As on TCP, a reader may stall for as long as its process lives.
        session.outbox.watch(() -> onChange.run());
        handover = new Handover(connection);
        connection.watchStreamFrames(this::onFrame);
    }

    private void onFrame(Frame frame) {
        if (frame instanceof Frame.Leaving) {
            input.onPeerLeaving();
        } else {
            handover.onAnswer();
        }
        onChange.run();
    }

    /** The inbox calls it. */
    public void onInput() {
        input.onNews();
        onChange.run();
    }

    /** Has the action run, on any thread, when a question below may have got another answer. It must be quick. */
    public void watch(Runnable action) {
        onChange = action;
    }

    public InetSocketAddress localAddress() {
        return connection.localAddress();
    }

    public InetSocketAddress peerAddress() {
        return connection.peerAddress();
    }

    public List<String> rails() {
        return connection.railNames();
    }

    /** Returns how many bytes it has read, or -1 at the clean end. */
    public int read(MemorySegment target) throws IOException {
        return input.read(target);
    }

    /** Returns whether a read would give bytes, the end, or an exception. */
    public boolean isReadable() {
        return input.isReadable();
    }

    /** Returns how many bytes a read is sure to give. */
    public int available() {
        return input.available();
    }

    /** Returns how many bytes there was room for. */
    public int write(MemorySegment source) throws IOException {
        int count = 0;
        if (!handover.isPending()) {
            if (peerHadAllAtExit) {
                peerHadAllAtExit = false;
            }
            count = session.outbox.sendBytes(source);
        }
        Failure refusal = count == 0 ? session.outbox.refusal() : null;
        if (refusal != null) {
            throw failure("Broken pipe", refusal);
        }
        return count;
    }

    /** Programs tell these failures apart by the text that the JDK gives them, so the reason goes into the cause. */
    static SocketException failure(String text, Failure reason) {
        return new SocketException(text, new IOException(reason.message(), reason.cause()));
    }

    /** Returns whether a write would take bytes or throw. */
    public boolean isWritable() {
        return (session.outbox.takesBytes() && !handover.isPending()) || session.outbox.refusal() != null;
    }

    public void shutdownOutput() {
        session.outbox.shutdownOutput(new Operation());
    }

    public void announceExit() {
        if (session.outbox.refusal() == null) {
            peerHadAllAtExit = session.outbox.isFlushed();
            session.outbox.send(new Send().of(MemorySegment.ofArray(new byte[0]), 0, 0), false);
        }
    }

    /** Returns whether the peer's transport has all that was written. If not, it asks the peer. */
    public boolean isDelivered() {
        return session.outbox.confirmDelivery();
    }

    /** Returns a number that grows as the peer takes bytes. */
    public long progress() {
        return session.outbox.progress();
    }

    /** Returns whether the peer is frozen or cut off, and lacks nothing but the news of the end. */
    public boolean owesAnAbsentPeerOnlyTheEnd() {
        return session.isPeerAbsent() && (peerHadAllAtExit || session.outbox.isFlushed());
    }

    /** Returns whether the peer's bytes wait for this side to read. */
    public boolean holdsPeerUp() {
        return session.inbox.isAwaited();
    }

    /** Has it outlast the freezes and outages that TCP does, whatever the transport's peer timeout. */
    public void waitAsTcp() {
        session.setWaitsAsTcp(true);
    }

    /** Returns whether no further byte can reach the peer. */
    public boolean hasStopped() {
        return session.hasStopped();
    }

    /** Ends it in order, and drops what has not been read. */
    public void close() {
        forgetLoss.run();
        input.abandon();
        session.setWaitsAsTcp(false); // A frozen peer must not keep the memory of a closed stream.
        session.shutdown();
    }

    /** Ends it now, and the peer reads a reset. */
    public void reset(String reason, boolean isLoss) {
        if (!isLoss) {
            forgetLoss.run();
        }
        connection.abort(Failure.Kind.CONNECTION_LOST.because(reason));
        input.abandon();
    }
}
