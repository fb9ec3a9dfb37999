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
        SocketChannel channel = SocketChannel.open(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0])));
        channel.configureBlocking(false);
        ByteBuffer source = ByteBuffer.wrap(BYTES);
        for (int idle = 0; idle < 10; Thread.sleep(20)) {
            idle = channel.write(source) > 0 ? 0 : idle + 1;
        }
        int inHook = arguments[1].equals("hook") ? 100_000 : 0;
        System.out.println(source.position() + inHook);
        switch (arguments[1]) {
            case "close" -> channel.close();
            case "wait" -> Thread.sleep(Long.MAX_VALUE);
            case "hook" ->
                Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                    try {
                        Thread.sleep(3000); // The provider's own hook has ended by then.
                        channel.configureBlocking(true);
                        channel.write(source.limit(source.position() + inHook));
                    } catch (IOException | InterruptedException failure) {
                        throw new IllegalStateException(failure);
                    }
                }));
            case "close-in-hook" ->
                Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                    try {
                        Thread.sleep(200);
                        channel.close();
                        System.err.println("The close has returned.");
                    } catch (IOException | InterruptedException failure) {
                        throw new IllegalStateException(failure);
                    }
                }));
            default -> System.exit(0);
        }
    }
}
