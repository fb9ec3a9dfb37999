package io.verbs4j.transport.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The TCP connection over which two endpoints set their rails up, and on which each later says why it leaves. A frame is a
 * list of byte strings. The list and each string start with their length, as two big-endian bytes.
 */
public final class ControlSocket implements AutoCloseable {
    private static final int MAX_FRAME_BYTES = 16 << 10;
    private static final int MAX_TEXT_LENGTH = 1000;

    private final Socket socket;

    public ControlSocket(Socket socket) {
        this.socket = socket;
    }

    public Socket socket() {
        return socket;
    }

    /** Frames are so few and short that the kernel's buffer always takes them at once. */
    public void send(List<byte[]> frame) throws IOException {
        socket.getOutputStream().write(encode(frame));
    }

    public static byte[] encode(List<byte[]> frame) {
        ByteBuffer bytes = ByteBuffer.allocate(Short.BYTES
                + frame.stream().mapToInt(item -> Short.BYTES + item.length).sum());
        bytes.putShort((short) frame.size());
        frame.forEach(item -> bytes.putShort((short) item.length).put(item));
        return bytes.array();
    }

    /** Waits for a frame, until the socket is closed. */
    public List<byte[]> receive() throws IOException {
        return decode(socket.getInputStream());
    }

    public static List<byte[]> decode(InputStream stream) throws IOException {
        DataInputStream in = new DataInputStream(stream);
        int count = in.readUnsignedShort();
        int left = MAX_FRAME_BYTES - count * Short.BYTES;
        List<byte[]> frame = new ArrayList<>();
        while (frame.size() < count) {
            int length = left < 0 ? 0 : in.readUnsignedShort();
            left -= length;
            if (left < 0) {
                throw new ProtocolException("it sent a frame of more than " + MAX_FRAME_BYTES + " bytes");
            }
            byte[] item = new byte[length];
            in.readFully(item);
            frame.add(item);
        }
        return frame;
    }

    public static byte[] bytesOf(long number) {
        return ByteBuffer.allocate(Long.BYTES).putLong(number).array();
    }

    public static byte[] bytesOf(String text) {
        return text.substring(0, Math.min(text.length(), MAX_TEXT_LENGTH)).getBytes(UTF_8);
    }

    /** Reads a number that must lie in a range. */
    public static long numberOf(byte[] item, long least, long most) throws ProtocolException {
        long number = item.length == Long.BYTES ? ByteBuffer.wrap(item).getLong() : 0;
        require(item.length == Long.BYTES && number >= least && number <= most);
        return number;
    }

    /** Reads a text, without the control characters that could forge lines in a log. */
    public static String textOf(byte[] item) {
        return new String(item, UTF_8).replaceAll("\\p{C}", "?");
    }

    public static void require(boolean wellFormed) throws ProtocolException {
        if (!wellFormed) {
            throw new ProtocolException("it sent a frame that makes no sense");
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException failure) {
            // The descriptor is released all the same.
        }
    }
}
