package io.verbs4j.perf.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.Port;
import io.verbs4j.perf.support.ToolException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The connection that carries keys and results. Messages have no types or lengths: both sides follow one schedule.
 * Between two of our tools they travel in frames, beside heartbeats and the cause of a failure. One thread at a time
 * uses it.
 */
public final class ControlChannel implements AutoCloseable {
    /** For waiting out the peer's run, whose length we cannot know. */
    public static final Duration WHILE_PEER_LIVES = Duration.ofDays(36500);

    private static final Duration HEARTBEAT_EVERY = Duration.ofSeconds(1);
    private static final Duration FROZEN_AFTER = Duration.ofSeconds(10);
    private static final Duration FAREWELL = Duration.ofSeconds(1);
    private static final long LONGEST_READ_NANOS = 250_000_000;

    private final ControlTransport transport;
    private final FrameDecoder decoder;
    private final boolean client;
    private final Duration stepTimeout;
    private final ReentrantLock sending = new ReentrantLock();
    private @Nullable Thread heart;
    private volatile boolean closed;

    public ControlChannel(ControlTransport transport, boolean client, Duration stepTimeout) {
        this.transport = transport;
        this.client = client;
        this.stepTimeout = stepTimeout;
        decoder = new FrameDecoder(transport);
    }

    /** Whether this side connected, and so writes first. */
    public boolean isClient() {
        return client;
    }

    public boolean peerIsVerbs4j() {
        return heart != null;
    }

    public Duration stepTimeout() {
        return stepTimeout;
    }

    public InetAddress localAddress() {
        return transport.localAddress();
    }

    public InetAddress peerAddress() {
        return transport.peerAddress();
    }

    public String peer() {
        return transport.peerAddress().getHostAddress();
    }

    /** The port that rdma_cm chose for this connection, if it is rdma_cm's. */
    public Optional<Port> cmPort() {
        return transport instanceof RdmaCmTransport cm ? Optional.of(cm.port()) : Optional.empty();
    }

    /** From here on both sides use frames. Call it before moving to the test's cores, which the thread would inherit. */
    public void extend() {
        decoder.expectFrames();
        heart = Thread.ofPlatform().daemon().name("verbs4j-heartbeat").start(this::beat);
    }

    private void beat() {
        byte[] heartbeat = FrameDecoder.frame(FrameDecoder.HEARTBEAT, new byte[0]);
        try {
            for (LockSupport.parkNanos(HEARTBEAT_EVERY.toNanos());
                    !closed;
                    LockSupport.parkNanos(HEARTBEAT_EVERY.toNanos())) {
                transmit(heartbeat, FROZEN_AFTER);
            }
        } catch (IOException gone) {
            // The reading side finds out why.
        }
    }

    /** Trades messages of equal length. The client writes first. */
    public byte[] exchange(byte[] ours) {
        return exchange(ours, () -> receive(ours.length, stepTimeout));
    }

    public <T> T exchange(byte[] ours, Supplier<T> reading) {
        if (client) {
            send(ours);
        }
        T theirs = reading.get();
        if (!client) {
            send(ours);
        }
        return theirs;
    }

    /** Trades a few words with a verbs4j peer. */
    public List<String> exchangeWords(List<String> ours) {
        return exchange(encode(ours), () -> receiveWords(stepTimeout));
    }

    public void sendWords(List<String> words) {
        send(encode(words));
    }

    private static byte[] encode(List<String> words) {
        byte[] text = String.join("\0", words).getBytes(UTF_8);
        if (text.length > FrameDecoder.MAX_PAYLOAD - Short.BYTES) {
            throw new ToolException(
                    "The options or names are too long to send to the peer. Shorten them, or name fewer devices.");
        }
        return ByteBuffer.allocate(Short.BYTES + text.length)
                .putShort((short) text.length)
                .put(text)
                .array();
    }

    public List<String> receiveWords(Duration timeout) {
        int length = Short.toUnsignedInt(
                ByteBuffer.wrap(receive(Short.BYTES, timeout)).getShort());
        if (length > FrameDecoder.MAX_PAYLOAD) {
            throw PeerException.garbled();
        }
        return Arrays.stream(new String(receive(length, stepTimeout), UTF_8).split("\0", -1))
                .map(PeerException::harmless)
                .toList();
    }

    /**
     * Opens a connection for one test inside this one, which must be left alone until that is closed. After the limit,
     * its peer seems to have left.
     */
    public ControlChannel tunnel(Duration limit) {
        return new ControlChannel(new Tunnel(this, limit), client, stepTimeout);
    }

    public void sendFromAnyThread(byte[] message) throws IOException {
        transmit(FrameDecoder.frame(FrameDecoder.DATA, message), FROZEN_AFTER);
    }

    /** Returns whether so many bytes are there, after waiting at most once. */
    public boolean awaitBytes(int length, long waitNanos) {
        listen(decoder.available() < length ? waitNanos : 0);
        return decoder.available() >= length;
    }

    public void send(byte[] message) {
        try {
            transmit(
                    peerIsVerbs4j() ? FrameDecoder.frame(FrameDecoder.DATA, message) : message,
                    peerIsVerbs4j() ? FROZEN_AFTER : stepTimeout);
        } catch (IOException failure) {
            decoder.pump(0); // its reason may be waiting
            decoder.lose(failure);
            throw departure();
        }
    }

    private void transmit(byte[] bytes, Duration timeout) throws IOException {
        try {
            if (!sending.tryLock(timeout.toNanos(), TimeUnit.NANOSECONDS)) {
                throw new IOException("it takes no more bytes");
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", interrupted);
        }
        try {
            transport.send(bytes, timeout);
        } finally {
            sending.unlock();
        }
    }

    public byte[] receive(int length, Duration timeout) {
        byte[] message = peek(length, timeout);
        decoder.skip(length);
        return message;
    }

    /** Waits for the next bytes, and leaves them to be received. */
    public byte[] peek(int length, Duration timeout) {
        long start = System.nanoTime();
        listen(0);
        while (decoder.available() < length) {
            long remaining = timeout.toNanos() - (System.nanoTime() - start);
            if (!decoder.ending().isEmpty()) {
                throw departure();
            }
            if (remaining <= 0) {
                throw new PeerException("The peer at " + peer() + " sent nothing for " + timeout.toSeconds()
                        + " s. Check that it is a perftest or verbs4j tool, and not frozen or busy; --timeout sets this limit."
                        + likelyMismatch());
            }
            if (Thread.currentThread().isInterrupted()) {
                throw new PeerException("Interrupted while waiting for the peer at " + peer() + ".");
            }
            listen(Math.min(remaining, LONGEST_READ_NANOS));
        }
        return decoder.peek(length);
    }

    private void listen(long waitNanos) {
        decoder.pump(waitNanos);
        if (peerIsVerbs4j() && decoder.nanosOfSilence() > FROZEN_AFTER.toNanos()) {
            decoder.end("is frozen or cut off: it missed " + FROZEN_AFTER.toSeconds() + " s of heartbeats");
        }
    }

    /** Returns how many bytes have arrived, without waiting. */
    public int available() {
        listen(0);
        return decoder.available();
    }

    public boolean peerHasLeft() {
        listen(0);
        return !decoder.ending().isEmpty();
    }

    /** Gives a peer that has failed a moment to say so. */
    public boolean peerLeavesSoon() {
        awaitEnding(FAREWELL);
        return peerHasLeft();
    }

    public PeerException departure() {
        if (!decoder.peersFailure().isEmpty()) {
            return new PeerException("The peer at " + peer() + " failed: " + decoder.peersFailure());
        }
        return new PeerException("The peer at " + peer() + " " + decoder.ending() + " before the test ended. "
                + (peerIsVerbs4j()
                        ? "It was killed or stopped, or its network failed."
                        : "Its own output says why, unless it was killed.")
                + likelyMismatch());
    }

    /** Old perftest versions send no options, so a mismatch shows only as some other failure. */
    public String likelyMismatch() {
        return peerIsVerbs4j() ? "" : " " + PeerException.SAME_OPTIONS;
    }

    /** Tells a verbs4j peer why we give up. */
    public void sendFailure(String cause) {
        if (peerIsVerbs4j() && !peerHasLeft()) {
            byte[] text = cause.getBytes(UTF_8);
            try {
                transmit(
                        FrameDecoder.frame(
                                FrameDecoder.FAILURE,
                                Arrays.copyOf(text, Math.min(text.length, FrameDecoder.MAX_PAYLOAD))),
                        FAREWELL);
                linger(FAREWELL);
            } catch (IOException gone) {
                // There is nobody to tell.
            }
        }
    }

    /** Says that we are done, and gives the peer a moment to say so too while our queue pairs still answer. */
    public void linger(Duration limit) {
        try {
            transport.finishSending();
            awaitEnding(limit);
        } catch (IOException gone) {
            // Leaving, by any route, or staying too long are all the same to us now.
        }
    }

    private void awaitEnding(Duration limit) {
        long end = System.nanoTime() + limit.toNanos();
        while (decoder.ending().isEmpty()
                && end - System.nanoTime() > 0
                && !Thread.currentThread().isInterrupted()) {
            listen(Math.max(1, end - System.nanoTime()));
        }
    }

    @Override
    public void close() {
        closed = true;
        if (heart != null) {
            LockSupport.unpark(heart);
        }
        transport.close();
    }
}
