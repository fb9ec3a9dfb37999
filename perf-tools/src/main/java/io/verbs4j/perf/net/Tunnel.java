package io.verbs4j.perf.net;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * One test's control connection inside a longer conversation, so that a test which fails half-way leaves that
 * conversation in step. Bytes travel in pieces, each after a 2-byte length; an empty piece ends a side's part.
 */
final class Tunnel implements ControlTransport {
    private static final int PIECE = 2048;

    private final ControlChannel outer;
    private final long deadline;
    private boolean finished;
    private boolean peerFinished;

    Tunnel(ControlChannel outer, Duration limit) {
        this.outer = outer;
        deadline = System.nanoTime() + limit.toNanos();
    }

    @Override
    public InetAddress localAddress() {
        return outer.localAddress();
    }

    @Override
    public InetAddress peerAddress() {
        return outer.peerAddress();
    }

    @Override
    public synchronized void send(byte[] message, Duration timeout) throws IOException {
        if (finished) {
            throw new IOException("it is closed");
        }
        for (int at = 0; at < message.length; at += PIECE) {
            int length = Math.min(PIECE, message.length - at);
            outer.sendFromAnyThread(ByteBuffer.allocate(Short.BYTES + length)
                    .putShort((short) length)
                    .put(message, at, length)
                    .array());
        }
    }

    @Override
    public boolean read(ByteBuffer into, long waitNanos) throws IOException {
        return deadline - System.nanoTime() > 0 && readPiece(into, waitNanos);
    }

    private boolean readPiece(ByteBuffer into, long waitNanos) {
        if (peerFinished || !outer.awaitBytes(Short.BYTES, waitNanos)) {
            return !peerFinished && !outer.peerHasLeft();
        }
        int length = Short.toUnsignedInt(
                ByteBuffer.wrap(outer.receive(Short.BYTES, Duration.ZERO)).getShort());
        if (length > PIECE) {
            throw new PeerException("The peer at " + outer.peer()
                    + " sent more than the protocol allows. Upgrade verbs4j on both sides.");
        }
        into.put(outer.receive(length, outer.stepTimeout()));
        peerFinished = length == 0;
        return !peerFinished;
    }

    @Override
    public synchronized void finishSending() throws IOException {
        if (!finished) {
            finished = true;
            outer.sendFromAnyThread(new byte[Short.BYTES]);
        }
    }

    /** Skips whatever the peer still says in this test, which ends once it sees that we have left. */
    @Override
    public void close() {
        try {
            finishSending();
            ByteBuffer skipped = ByteBuffer.allocate(PIECE);
            long end = System.nanoTime() + outer.stepTimeout().toNanos();
            while (readPiece(skipped.clear(), Rendezvous.PAUSE.toNanos())) {
                if (System.nanoTime() - end > 0 || Thread.currentThread().isInterrupted()) {
                    throw new PeerException(
                            "The peer at " + outer.peer() + " did not end a test that we had left. See its output.");
                }
            }
        } catch (IOException gone) {
            // The conversation's next step reports it.
        }
    }
}
