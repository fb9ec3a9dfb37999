package io.verbs4j.perf.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * What the peer has sent. From a verbs4j peer it comes in frames: a type byte, a big-endian length of 2 bytes, and the
 * payload. Frames of unknown types are skipped, so that later releases can add some.
 */
public final class FrameDecoder {
    public static final byte DATA = 1;
    public static final byte HEARTBEAT = 2;
    static final byte FAILURE = 3;
    static final int HEADER = 3;
    static final int MAX_PAYLOAD = ControlTransport.MAX_MESSAGE - HEADER;

    private final ControlTransport transport;
    private final ByteBuffer raw = ByteBuffer.allocate(2 * ControlTransport.MAX_MESSAGE);
    private final ByteBuffer receives = ByteBuffer.allocate(4 * ControlTransport.MAX_MESSAGE);
    private boolean framed;
    private boolean refused;
    private long lastHeard = System.nanoTime();
    private String ending = "";
    private String peersFailure = "";

    public FrameDecoder(ControlTransport transport) {
        this.transport = transport;
    }

    public static byte[] frame(byte type, byte[] payload) {
        return ByteBuffer.allocate(HEADER + payload.length)
                .put(type)
                .putShort((short) payload.length)
                .put(payload)
                .array();
    }

    /** Whatever has arrived but was not yet taken is framed too. */
    public void expectFrames() {
        framed = true;
        if (receives.position() > ControlTransport.MAX_MESSAGE) {
            refuse();
        } else {
            raw.put(receives.flip());
        }
        receives.clear();
        unpack();
    }

    /** Reads what has arrived, waiting up to so long for the first of it. */
    public void pump(long waitNanos) {
        try {
            // Bounded, so that a flood cannot keep us here.
            for (int reads = 0; ending.isEmpty() && reads < 64; reads++) {
                int before = raw.position();
                boolean open = transport.read(raw, reads == 0 ? waitNanos : 0);
                boolean heard = raw.position() > before;
                unpack();
                if (!open) {
                    end("closed the connection");
                }
                if (!heard) {
                    return;
                }
                lastHeard = System.nanoTime();
            }
        } catch (IOException failure) {
            lose(failure);
        }
    }

    private void unpack() {
        raw.flip();
        if (!framed) {
            accept(raw);
        }
        while (framed && raw.remaining() >= HEADER && !refused) {
            int length = Short.toUnsignedInt(raw.getShort(raw.position() + 1));
            if (length > MAX_PAYLOAD) {
                refuse();
            } else if (raw.remaining() < HEADER + length) {
                break;
            } else {
                byte type = raw.get();
                byte[] payload = new byte[length];
                raw.position(raw.position() + Short.BYTES).get(payload);
                take(type, payload);
            }
        }
        raw.compact();
    }

    private void take(byte type, byte[] payload) {
        if (type == DATA) {
            accept(ByteBuffer.wrap(payload));
        } else if (type == FAILURE) {
            peersFailure = PeerException.harmless(new String(payload, UTF_8));
            end("failed");
        }
    }

    private void accept(ByteBuffer bytes) {
        if (bytes.remaining() > receives.remaining()) {
            refuse();
        } else {
            receives.put(bytes);
        }
    }

    private void refuse() {
        refused = true;
        end("sent more than the protocol allows");
    }

    public void lose(IOException failure) {
        end("was lost (" + failure.getMessage() + ")");
    }

    public void end(String how) {
        if (ending.isEmpty()) {
            ending = how;
        }
    }

    /** How the peer left; empty while it has not. */
    public String ending() {
        return ending;
    }

    /** Why, if it told us. */
    public String peersFailure() {
        return peersFailure;
    }

    public long nanosOfSilence() {
        return System.nanoTime() - lastHeard;
    }

    public int available() {
        return receives.position();
    }

    public byte[] peek(int length) {
        byte[] message = new byte[length];
        receives.get(0, message);
        return message;
    }

    public void skip(int length) {
        receives.flip().position(length).compact();
    }
}
