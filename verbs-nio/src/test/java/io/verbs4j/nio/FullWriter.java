package io.verbs4j.nio;

import io.verbs4j.testing.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A program that knows nothing of verbs4j. It writes until its peer's buffers are full, prints how much, and ends as it is told. */
final class FullWriter {
    static final byte[] BYTES = Hosts.bytes(16 << 20);

    private FullWriter() {}

    static Program start(String java, SocketAddress server, String ending, String... options) {
        List<String> command = new ArrayList<>(List.of(
                java,
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "-Djava.nio.channels.spi.SelectorProvider=" + RdmaSelectorProvider.class.getName()));
        command.addAll(List.of(options));
        command.addAll(List.of(
                "-cp",
                System.getProperty("java.class.path"),
                FullWriter.class.getName(),
                Integer.toString(((InetSocketAddress) server).getPort()),
                ending));
        return new Program(command, Map.of());
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments[1].equals("self")) {
            arguments[0] = Integer.toString(
                    ServerSocketChannel.open().bind(Hosts.ANY_PORT).socket().getLocalPort());
        }
        InetSocketAddress server =
                new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0]));
        if (arguments[1].equals("serve")) {
            try (ServerSocketChannel listener = ServerSocketChannel.open().bind(server)) {
                System.out.println(0);
                Hosts.readToEnd(listener.accept());
                return;
            }
        }
        SocketChannel channel = SocketChannel.open(server);
        channel.configureBlocking(false);
        ByteBuffer source = ByteBuffer.wrap(BYTES);
        fill(channel, arguments[1].equals("knock-in-hook") ? source.limit(1000) : source);
        int inHook = arguments[1].equals("hook") ? 100_000 : 0;
        if (!arguments[1].equals("knock-in-hook")) {
            System.out.println(source.position() + inHook);
        }
        switch (arguments[1]) {
            case "close" -> channel.close();
            case "wait" -> Thread.sleep(Long.MAX_VALUE);
            case "close-and-wait" -> {
                channel.close();
                Thread.sleep(Long.MAX_VALUE);
            }
            case "hook" ->
                inHook(3000, () -> {
                    channel.configureBlocking(true);
                    channel.write(source.limit(source.position() + inHook));
                });
            case "close-in-hook" ->
                inHook(200, () -> {
                    channel.close();
                    System.err.println("The close has returned.");
                });
            case "flood-in-hook" ->
                inHook(1000, () -> {
                    fill(channel, source);
                    System.out.println(source.position());
                });
            case "knock-in-hook" ->
                inHook(1000, () -> {
                    System.out.println(source.position());
                    do {
                        Thread.sleep(2000);
                    } while (channel.write(source.limit(source.position() + 1)) > 0);
                    System.err.println("A write has taken nothing.");
                });
            default -> System.exit(0);
        }
    }

    private static void fill(SocketChannel channel, ByteBuffer source) throws IOException, InterruptedException {
        for (int idle = 0; idle < 10; Thread.sleep(20)) {
            idle = channel.write(source) > 0 ? 0 : idle + 1;
        }
    }

    private interface Step {
        void run() throws IOException, InterruptedException;
    }

    /** A long delay lets the provider's own hook end first. */
    private static void inHook(long delayMillis, Step step) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                Thread.sleep(delayMillis);
                step.run();
            } catch (IOException | InterruptedException failure) {
                throw new IllegalStateException(failure);
            }
        }));
    }
}
