package io.verbs4j.examples;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbs4j.Access;
import io.verbs4j.MemoryRegion;
import io.verbs4j.RcQueuePair;
import io.verbs4j.RemoteRegion;
import io.verbs4j.SendFlags;
import io.verbs4j.cm.CmOptions;
import io.verbs4j.cm.ConnectionManager;
import io.verbs4j.cm.IncomingConnection;
import io.verbs4j.cm.OutgoingConnection;
import java.io.EOFException;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;

/**
 * Tests a connection made through rdma_cm. For each ping the server reads the client's text, then writes it back.
 * Either end may be rdma-core's {@code rping}.
 */
public final class RPing {
    private static final String USAGE = "RPing -s|-c [-a ADDRESS] [-p PORT] [-C COUNT] [-S SIZE] [-V] [-v]";
    /** Every message is this long: an address, a key and a length from the client, anything from the server. */
    private static final int MESSAGE_BYTES = 16;

    private static final int MAX_SIZE = 65535;

    private RPing() {}

    public static void main(String[] arguments) throws InterruptedException {
        CommandLine.launch(RPing::run, arguments);
    }

    static void run(String[] arguments, PrintStream out) throws IOException, InterruptedException {
        CommandLine line = new CommandLine(arguments, "scVv", "apCS", USAGE);
        line.operands(0, 0);
        if (line.has('s') == line.has('c') || (line.has('c') && !line.has('a'))) {
            throw line.misuse("Give either -s, or -c with the server's address in -a.");
        }
        int port = line.number('p', 7174, 1, 65535);
        int size = line.number('S', 64, 32, MAX_SIZE);
        int count = line.number('C', 0, 0, Integer.MAX_VALUE);
        InetSocketAddress address =
                line.text('a').map(host -> new InetSocketAddress(host, port)).orElse(new InetSocketAddress(port));
        Consumer<String> show = line.has('v') ? text -> out.println("ping data: " + text) : text -> {};

        try (ConnectionManager manager = ConnectionManager.open()) {
            long pings = line.has('s')
                    ? serve(manager.listen(address).next(), show)
                    : ping(
                            manager.resolve(address, CmOptions.defaults(), Messenger.PATIENCE),
                            size,
                            count,
                            line.has('V'),
                            show);
            out.println(pings + " pings");
        }
    }

    /** A count of 0 goes on for ever. */
    private static long ping(
            OutgoingConnection connection, int size, int count, boolean validate, Consumer<String> show)
            throws IOException, InterruptedException {
        Messenger server = new Messenger(connection, MESSAGE_BYTES);
        MemoryRegion source = connection.domain().allocate(size, Access.REMOTE_READ);
        MemoryRegion sink = connection.domain().allocate(size, Access.REMOTE_WRITE);
        connection.connect(new byte[0], Messenger.PATIENCE);

        for (long ping = 0; count == 0 || ping < count; ping++) {
            String text = ("rdma-ping-" + ping + ": ").repeat(size).substring(0, size - 1);
            source.segment().setString(0, text);
            for (MemoryRegion region : List.of(source, sink)) {
                RemoteRegion view = region.remoteView();
                server.send(ByteBuffer.allocate(MESSAGE_BYTES)
                        .putLong(view.address())
                        .putInt(view.key())
                        .putInt(size)
                        .array());
                server.receive();
            }
            if (validate && source.segment().mismatch(sink.segment()) >= 0) {
                throw new IOException("Ping " + ping + " came back changed.");
            }
            show.accept(text);
        }
        connection.disconnect(Messenger.PATIENCE);
        return count;
    }

    private static long serve(IncomingConnection connection, Consumer<String> show)
            throws IOException, InterruptedException {
        Messenger client = new Messenger(connection, MESSAGE_BYTES);
        MemoryRegion buffer = connection.domain().allocate(MAX_SIZE + 1);
        RcQueuePair queuePair = connection.queuePair();
        connection.accept(Messenger.PATIENCE);

        long pings = 0;
        try {
            while (true) {
                RemoteRegion source = decode(client.receive());
                int length = (int) source.length();
                queuePair.read(0, buffer, 0, length, source, 0, SendFlags.SIGNALED);
                client.awaitRequest();
                buffer.segment().set(JAVA_BYTE, length, (byte) 0);
                show.accept(buffer.segment().getString(0).replaceAll("\\p{Cntrl}", "?"));
                client.send(new byte[MESSAGE_BYTES]);

                RemoteRegion sink = decode(client.receive());
                queuePair.write(0, buffer, 0, (int) Math.min(length, sink.length()), sink, 0, SendFlags.SIGNALED);
                client.awaitRequest();
                pings++;
                client.send(new byte[MESSAGE_BYTES]);
            }
        } catch (EOFException clientIsDone) {
            return pings;
        }
    }

    private static RemoteRegion decode(ByteBuffer message) throws IOException {
        if (message.remaining() != MESSAGE_BYTES || Integer.toUnsignedLong(message.getInt(12)) > MAX_SIZE) {
            throw new IOException("The client sent something other than a buffer's address: is it rping?");
        }
        return new RemoteRegion(message.getLong(0), message.getInt(12), message.getInt(8));
    }
}
