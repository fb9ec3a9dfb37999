package io.verbs4j.transport.internal.wire;

import static io.verbs4j.transport.internal.wire.ControlSocket.bytesOf;
import static io.verbs4j.transport.internal.wire.ControlSocket.numberOf;
import static io.verbs4j.transport.internal.wire.ControlSocket.require;
import static io.verbs4j.transport.internal.wire.ControlSocket.textOf;

import java.io.IOException;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;

/**
 * The first frame of each side. The two speak the lower of their versions.
 *
 * @param id a random number; the client's names the connection
 * @param timeoutMillis how long the sender bears silence
 * @param maxMessageSize the longest message that it takes
 */
public record Hello(long version, long id, long timeoutMillis, int maxMessageSize, List<PortOffer> ports) {
    /** The newest version of the protocol. */
    public static final int VERSION = 1;

    /** The shortest silence that a side may take for a failure, which bounds the rate of heartbeats. */
    public static final long MIN_TIMEOUT_MILLIS = 1000;

    /** The most ports that a side offers. */
    public static final int MAX_PORTS = 32;

    private static final String MARK = "verbs4j-transport";
    private static final int FIELDS = 6;
    private static final int FIELDS_PER_PORT = 3;

    /**
     * A port that the sender offers as a rail.
     *
     * @param address its IP address as 32 hexadecimal digits, or nothing
     */
    public record PortOffer(String name, String network, String address) {}

    public List<byte[]> toFrame() {
        List<byte[]> frame = new ArrayList<>(List.of(
                bytesOf(MARK),
                bytesOf(version),
                bytesOf(id),
                bytesOf(timeoutMillis),
                bytesOf(maxMessageSize),
                bytesOf(ports.size())));
        ports.forEach(port -> frame.addAll(List.of(bytesOf(port.name), bytesOf(port.network), bytesOf(port.address))));
        return frame;
    }

    /** Returns a frame that a server sends in place of its own, with the reason why it takes no client. */
    public static List<byte[]> refusal(String reason) {
        return List.of(bytesOf(MARK), bytesOf(reason));
    }

    /** A later version may add items at the end. */
    public static Hello of(List<byte[]> frame) throws IOException {
        if (frame.isEmpty() || !textOf(frame.getFirst()).equals(MARK)) {
            throw new ProtocolException("it is not a verbs4j transport");
        }
        if (frame.size() == 2) {
            throw new ConnectException(textOf(frame.getLast()));
        }
        require(frame.size() >= FIELDS);
        long count = numberOf(frame.get(5), 1, MAX_PORTS);
        require(frame.size() >= FIELDS + count * FIELDS_PER_PORT);
        List<PortOffer> ports = new ArrayList<>();
        for (int at = FIELDS; ports.size() < count; at += FIELDS_PER_PORT) {
            ports.add(new PortOffer(textOf(frame.get(at)), textOf(frame.get(at + 1)), textOf(frame.get(at + 2))));
        }
        return new Hello(
                numberOf(frame.get(1), 1, Long.MAX_VALUE),
                numberOf(frame.get(2), Long.MIN_VALUE, Long.MAX_VALUE),
                numberOf(frame.get(3), MIN_TIMEOUT_MILLIS, Long.MAX_VALUE),
                (int) numberOf(frame.get(4), 0, Integer.MAX_VALUE),
                List.copyOf(ports));
    }
}
