package io.verbs4j.transport.internal.wire;

import java.net.ProtocolException;
import java.util.List;

/**
 * The last frame of a side.
 *
 * @param lastPosition after an orderly shutdown, how many bytes it has written to the peer's ring; else -1
 * @param consumed how many bytes of the peer's stream it has consumed, which its last notification may not have said yet
 * @param cause why it leaves
 */
public record Goodbye(long lastPosition, long consumed, String cause) {
    public List<byte[]> toFrame() {
        return List.of(
                ControlSocket.bytesOf(lastPosition), ControlSocket.bytesOf(consumed), ControlSocket.bytesOf(cause));
    }

    public static Goodbye of(List<byte[]> frame) throws ProtocolException {
        ControlSocket.require(frame.size() >= 3);
        return new Goodbye(
                ControlSocket.numberOf(frame.getFirst(), -1, Long.MAX_VALUE),
                ControlSocket.numberOf(frame.get(1), 0, Long.MAX_VALUE),
                ControlSocket.textOf(frame.get(2)));
    }
}
