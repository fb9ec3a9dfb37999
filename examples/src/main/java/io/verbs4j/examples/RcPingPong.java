package io.verbs4j.examples;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.verbs4j.CompletionQueue;
import io.verbs4j.Completions;
import io.verbs4j.Device;
import io.verbs4j.Gid;
import io.verbs4j.MemoryRegion;
import io.verbs4j.Mtu;
import io.verbs4j.ProtectionDomain;
import io.verbs4j.QpAddress;
import io.verbs4j.QpOptions;
import io.verbs4j.RcQueuePair;
import io.verbs4j.SendFlags;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Sends messages to and fro over a connection that is set up by hand, through a TCP socket. Either end may be
 * rdma-core's {@code ibv_rc_pingpong}.
 */
public final class RcPingPong {
    private static final String USAGE = "RcPingPong [-d DEVICE] [-g GID_INDEX] [-p PORT] [-s SIZE] [-n COUNT] [HOST]";
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    /** The C program's, which it does not negotiate. */
    private static final Mtu MTU = Mtu.ofBytes(1024);
    /** The C program fills its messages with this byte. */
    private static final byte FILLING = 0x7b;

    /** LID, queue pair number, first PSN and GID in hexadecimal, and a zero byte. */
    private static final Pattern ADDRESS =
            Pattern.compile("(\\p{XDigit}{4}):(\\p{XDigit}{6}):(\\p{XDigit}{6}):(\\p{XDigit}{32})\0");

    private static final int ADDRESS_BYTES = 52;
    private static final byte[] DONE = "done\0".getBytes(US_ASCII);

    private RcPingPong() {}

    public static void main(String[] arguments) throws InterruptedException {
        CommandLine.launch(RcPingPong::run, arguments);
    }

    static void run(String[] arguments, PrintStream out) throws IOException, InterruptedException {
        CommandLine line = new CommandLine(arguments, "", "dgpsn", USAGE);
        Optional<String> host = line.operands(0, 1).stream().findFirst();
        int tcpPort = line.number('p', 18515, 1, 65535);
        int size = line.number('s', 4096, 1, 1 << 30);
        int count = line.number('n', 1000, 1, Integer.MAX_VALUE);
        int gidIndex = line.number('g', 0, 0, 255);

        try (Device device = line.text('d').map(Device::open).orElseGet(Device::openFirst)) {
            ProtectionDomain domain = device.createProtectionDomain();
            CompletionQueue completions = device.createCompletionQueue(4);
            QpOptions options = QpOptions.on(device.port(1))
                    .completions(completions)
                    .mtu(MTU)
                    .remoteAccess();
            RcQueuePair queuePair = domain.createRcQueuePair(line.has('g') ? options.gidIndex(gidIndex) : options);
            MemoryRegion outgoing = domain.allocate(size);
            MemoryRegion incoming = domain.allocate(size);
            outgoing.segment().fill(FILLING);

            // The first message may come as soon as the peer has our address.
            queuePair.moveToInit();
            queuePair.receive(0, incoming, 0, size);
            if (host.isPresent()) {
                connectAsClient(queuePair, host.get(), tcpPort);
            } else {
                connectAsServer(queuePair, tcpPort);
            }

            long start = System.nanoTime();
            Completions done = completions.newBuffer(4);
            int sent = 0;
            int acknowledged = 0;
            int received = 0;
            while (acknowledged < count || received < count) {
                // The client goes first; after that each message answers one.
                if (sent < count && sent == acknowledged && sent < received + (host.isPresent() ? 1 : 0)) {
                    queuePair.send(sent++, outgoing, 0, size, SendFlags.SIGNALED);
                }
                completions.await(done, PATIENCE);
                while (done.next()) {
                    if (!done.isReceive()) {
                        acknowledged++;
                    } else if (done.length() == size && incoming.segment().mismatch(outgoing.segment()) < 0) {
                        incoming.segment().fill((byte) 0);
                        queuePair.receive(++received, incoming, 0, size);
                    } else {
                        throw new IOException(
                                "Message " + received + " is not what was expected: use one -s on both sides.");
                    }
                }
            }
            double seconds = (System.nanoTime() - start) / 1e9;
            long bytes = 2L * size * count;
            out.printf(
                    Locale.ROOT, "%d bytes in %.2f seconds = %.2f Mbit/sec%n", bytes, seconds, bytes * 8e-6 / seconds);
            out.printf(
                    Locale.ROOT, "%d iters in %.2f seconds = %.2f usec/iter%n", count, seconds, seconds * 1e6 / count);
        }
    }

    private static void connectAsClient(RcQueuePair queuePair, String host, int port) throws IOException {
        try (Socket socket = new Socket()) {
            try {
                socket.connect(new InetSocketAddress(host, port), (int) PATIENCE.toMillis());
            } catch (IOException failure) {
                throw new IOException(
                        "Could not reach " + host + " port " + port + " (" + failure.getMessage()
                                + "): check the name, and start the server first.",
                        failure);
            }
            socket.getOutputStream().write(encode(queuePair.localAddress()));
            queuePair.connect(decode(read(socket, ADDRESS_BYTES)));
            socket.getOutputStream().write(DONE);
        }
    }

    private static void connectAsServer(RcQueuePair queuePair, int port) throws IOException {
        try (ServerSocket listener = new ServerSocket(port);
                Socket socket = listener.accept()) {
            queuePair.connect(decode(read(socket, ADDRESS_BYTES)));
            socket.getOutputStream().write(encode(queuePair.localAddress()));
            read(socket, DONE.length);
        }
    }

    private static String read(Socket socket, int length) throws IOException {
        socket.setSoTimeout((int) PATIENCE.toMillis());
        return new String(socket.getInputStream().readNBytes(length), US_ASCII);
    }

    private static byte[] encode(QpAddress address) {
        String gid =
                HexFormat.of().formatHex(address.gid().orElse(new Gid(0, 0)).toBytes());
        return "%04x:%06x:%06x:%s\0"
                .formatted(address.lid(), address.number(), address.firstPsn(), gid)
                .getBytes(US_ASCII);
    }

    private static QpAddress decode(String text) throws IOException {
        Matcher fields = ADDRESS.matcher(text);
        if (!fields.matches()) {
            throw new IOException(
                    "The peer sent no address: check that it is a ping-pong program, and see its output.");
        }
        Gid gid = Gid.fromBytes(HexFormat.of().parseHex(fields.group(4)));
        return new QpAddress(
                HexFormat.fromHexDigits(fields.group(1)),
                Optional.of(gid).filter(given -> given.low() != 0),
                HexFormat.fromHexDigits(fields.group(2)),
                HexFormat.fromHexDigits(fields.group(3)),
                MTU,
                1);
    }
}
