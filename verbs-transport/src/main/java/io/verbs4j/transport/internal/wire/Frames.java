package io.verbs4j.transport.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The framing on TCP. A frame is a list of byte strings. The list and each string start with their length, in two bytes. */
public final class Frames {
    /** The longest frame. */
    public static final int MAX_BYTES = 16 << 10;

    private static final int MAX_TEXT_LENGTH = 1000;

    private Frames() {}

    public static ByteBuffer encode(List<byte[]> frame) {
        ByteBuffer bytes = ByteBuffer.allocate(Short.BYTES
                + frame.stream().mapToInt(item -> Short.BYTES + item.length).sum());
        bytes.putShort((short) frame.size());
        frame.forEach(item -> bytes.putShort((short) item.length).put(item));
        return bytes.flip();
    }

    /** Takes one frame from the bytes. If not all of it is there, it takes nothing and returns null. */
    public static @Nullable List<byte[]> decode(ByteBuffer bytes) throws ProtocolException {
        ByteBuffer rest = bytes.slice();
        if (rest.remaining() < Short.BYTES) {
            return null;
        }
        int count = rest.getChar();
        List<byte[]> frame = new ArrayList<>();
        for (int size = Short.BYTES * (1 + count); frame.size() < count; ) {
            boolean hasLength = rest.remaining() >= Short.BYTES;
            int length = hasLength ? rest.getChar() : 0;
            size += length;
            if (size > MAX_BYTES) {
                throw new ProtocolException("it sent a frame of more than " + MAX_BYTES + " bytes");
            }
            if (!hasLength || rest.remaining() < length) {
                return null;
            }
            frame.add(new byte[length]);
            rest.get(frame.getLast());
        }
        bytes.position(bytes.position() + rest.position());
        return frame;
    }

    static byte[] bytesOf(long number) {
        return ByteBuffer.allocate(Long.BYTES).putLong(number).array();
    }

    static byte[] bytesOf(String text) {
        return text.substring(0, Math.min(text.length(), MAX_TEXT_LENGTH)).getBytes(UTF_8);
    }

    /** Reads a number that must lie in a range. */
    static long numberOf(byte[] item, long least, long most) throws ProtocolException {
        long number = item.length == Long.BYTES ? ByteBuffer.wrap(item).getLong() : 0;
        require(item.length == Long.BYTES && number >= least && number <= most);
        return number;
    }

    /** Reads a text, without the control characters that could forge lines in a log. */
    static String textOf(byte[] item) {
        return new String(item, UTF_8).replaceAll("\\p{C}", "?");
    }

    public static void require(boolean wellFormed) throws ProtocolException {
        if (!wellFormed) {
            throw new ProtocolException("it sent a frame that makes no sense");
        }
    }
}
