package io.verbs4j.transport.internal.wire;

import static io.verbs4j.transport.internal.wire.Frames.bytesOf;
import static io.verbs4j.transport.internal.wire.Frames.numberOf;
import static io.verbs4j.transport.internal.wire.Frames.require;
import static io.verbs4j.transport.internal.wire.Frames.textOf;

import java.io.IOException;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;

/**
 * The first frame of each side. Both must speak the same version.
 *
 * @param id a random number; the client's names the connection
 * @param timeoutMillis how long the sender bears silence
 * @param maxMessageSize the longest message that it takes
 * @param window the largest window that it allows
 */
public record Hello(long id, long timeoutMillis, int maxMessageSize, List<PortOffer> ports, int window) {
    /** The version of the protocol. */
    public static final int VERSION = 2;

    /** The shortest silence that a side may take for a failure, which bounds the rate of heartbeats. */
    public static final long MIN_TIMEOUT_MILLIS = 1000;

    /** The most ports that a side offers. */
    public static final int MAX_PORTS = 32;

    private static final String MARK = "verbs4j-transport";
    private static final int FIELDS = 6;

    /** The peer speaks another version. The text is true on both sides, so it is also sent to the peer. */
    public static final class OtherVersionException extends ConnectException {
        private static final long serialVersionUID = 1;

        OtherVersionException(long version) {
            super("the releases of verbs4j differ, so one side speaks version " + version
                    + " of the transport's protocol and the other version " + VERSION
                    + ". Run the same release on both sides");
        }
    }

    public List<byte[]> toFrame() {
        List<byte[]> frame = new ArrayList<>(List.of(
                bytesOf(MARK),
                bytesOf(VERSION),
                bytesOf(id),
                bytesOf(timeoutMillis),
                bytesOf(maxMessageSize),
                bytesOf(ports.size())));
        ports.forEach(port -> frame.addAll(port.toItems()));
        frame.add(bytesOf(window));
        return frame;
    }

    /** Returns a frame that a server sends in place of its own, with the reason why it takes no client. */
    public static List<byte[]> refusal(String reason) {
        return List.of(bytesOf(MARK), bytesOf(reason));
    }

    public static Hello of(List<byte[]> frame) throws IOException {
        if (frame.size() < 2 || !textOf(frame.getFirst()).equals(MARK)) {
            throw new ProtocolException("it is not a verbs4j transport");
        }
        if (frame.size() == 2) {
            throw new ConnectException(textOf(frame.getLast()));
        }
        long version = numberOf(frame.get(1), 1, Long.MAX_VALUE);
        if (version != VERSION) {
            throw new OtherVersionException(version);
        }
        require(frame.size() > FIELDS);
        int windowAt = FIELDS + (int) numberOf(frame.get(5), 1, MAX_PORTS) * PortOffer.ITEMS;
        require(frame.size() > windowAt);
        List<PortOffer> ports = new ArrayList<>();
        for (int at = FIELDS; at < windowAt; at += PortOffer.ITEMS) {
            ports.add(PortOffer.of(frame.subList(at, windowAt)));
        }
        int window = (int) numberOf(frame.get(windowAt), Credits.MIN_WINDOW, Credits.MAX_WINDOW);
        require(Integer.bitCount(window) == 1);
        return new Hello(
                numberOf(frame.get(2), Long.MIN_VALUE, Long.MAX_VALUE),
                numberOf(frame.get(3), MIN_TIMEOUT_MILLIS, Long.MAX_VALUE),
                (int) numberOf(frame.get(4), 0, Integer.MAX_VALUE),
                List.copyOf(ports),
                window);
    }
}
