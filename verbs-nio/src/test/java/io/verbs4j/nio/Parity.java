package io.verbs4j.nio;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;

/** Gives the same seeded operations to a connection of the JDK's and to another, and compares all that can be seen of the two. */
final class Parity {
    private static final int STEPS = 120;

    /** Any connection takes so many bytes while its peer does not read. */
    private static final int MOST_UNREAD = 30_000;

    private record End(SocketChannel channel, Selector selector) {}

    private interface Operation {
        Object on(End end) throws IOException;
    }

    private final Random random;
    private final List<End> expected;
    private final List<End> actual;
    private final List<String> history = new ArrayList<>();
    private final int[] unread = new int[2];

    private Parity(long seed, Hosts jdk, Hosts other) throws IOException {
        random = new Random(seed);
        history.add("seed " + seed);
        expected = endsOf(jdk);
        actual = endsOf(other);
    }

    static void compare(long seed, Hosts jdk, Hosts other) throws Exception {
        Parity parity = new Parity(seed, jdk, other);
        for (int step = 0; step < STEPS; step++) {
            parity.step(parity.random.nextInt(2));
        }
    }

    private static List<End> endsOf(Hosts hosts) throws IOException {
        Hosts.Pair pair = hosts.connect();
        return List.of(
                new End(
                        pair.client().setOption(StandardSocketOptions.TCP_NODELAY, true),
                        hosts.keep(hosts.client.openSelector())),
                new End(
                        pair.server().setOption(StandardSocketOptions.TCP_NODELAY, true),
                        hosts.keep(hosts.server.openSelector())));
    }

    private void step(int side) throws Exception {
        SocketChannel own = expected.get(side).channel;
        SocketChannel peer = expected.get(1 - side).channel;
        int size = random.nextInt(1 << random.nextInt(15));
        int cut = random.nextInt(size + 1);
        boolean flag = random.nextBoolean();
        int ops = random.nextInt(32);
        switch (random.nextInt(16)) {
            case 0, 1, 2, 3 -> {
                // How soon a write learns that its peer has closed depends on timing.
                if (peer.isOpen() && !peer.socket().isInputShutdown() && unread[1 - side] + size <= MOST_UNREAD) {
                    Object count = both(
                            side, "write " + size, end -> writeAll(end.channel, split(Hosts.bytes(size), cut, flag)));
                    unread[1 - side] += count instanceof Long written ? written.intValue() : 0;
                }
            }
            case 4, 5, 6, 7 -> read(side, size, cut, flag);
            case 8 ->
                both(
                        side,
                        "blocking " + flag,
                        end -> end.channel.configureBlocking(flag).isBlocking());
            case 9, 10 ->
                both(
                        side,
                        "register " + ops,
                        end -> end.channel
                                .register(end.selector, ops & ~SelectionKey.OP_CONNECT & (flag ? 5 : 31))
                                .interestOps());
            case 11 ->
                both(side, "cancel", end -> {
                    Optional.ofNullable(end.channel.keyFor(end.selector)).ifPresent(SelectionKey::cancel);
                    return flag
                            ? end.channel.configureBlocking(true).isRegistered()
                            : end.channel.register(end.selector, 0).isValid();
                });
            case 12 ->
                both(side, "misuse " + ops, end -> switch (ops % 6) {
                    case 0 -> end.channel.connect(Hosts.ANY_PORT);
                    case 1 -> end.channel.bind(null);
                    case 2 -> end.channel.finishConnect();
                    case 3 -> end.channel.read(new ByteBuffer[1], 1, 1);
                    case 4 ->
                        end.channel.socket().getOutputStream() != null
                                && end.channel.socket().getInputStream() != null;
                    default -> end.channel.read(ByteBuffer.allocate(1).asReadOnlyBuffer());
                });
            case 13 ->
                both(
                        side,
                        "option",
                        end -> end.channel
                                .setOption(StandardSocketOptions.SO_KEEPALIVE, flag)
                                .socket()
                                .getKeepAlive());
            default -> end(side, own, ops);
        }
        for (int each = 0; each < 2; each++) {
            int observed = each;
            // The JDK's state is known from what was done, but it takes a moment to show on either connection.
            long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
            while (!outcome(Parity::observe, expected.get(observed))
                            .equals(outcome(Parity::observe, actual.get(observed)))
                    && System.nanoTime() < deadline) {
                Thread.sleep(1);
            }
            assertThat(outcome(Parity::observe, actual.get(observed)))
                    .as("Side %d after %s", observed, history)
                    .isEqualTo(outcome(Parity::observe, expected.get(observed)));
        }
    }

    /** How much a write takes at once depends on memory that may still be on its way. */
    private static long writeAll(SocketChannel channel, ByteBuffer[] sources) throws IOException {
        long total = channel.write(sources);
        while (sources[0].hasRemaining() || sources[1].hasRemaining()) {
            total += channel.write(sources);
        }
        return total;
    }

    private void end(int side, SocketChannel own, int choice) {
        if (choice < 2) {
            both(side, "shutdownOutput", end -> end.channel.shutdownOutput().isOpen());
        } else if (choice == 2 && unread[side] == 0) {
            both(side, "shutdownInput", end -> end.channel.shutdownInput().isOpen());
        } else if (choice == 3 && unread[side] == 0 && own.isOpen()) { // With unread bytes, TCP may lose what was sent.
            both(side, "close", end -> {
                end.channel.close();
                return true;
            });
        }
    }

    private void read(int side, int size, int cut, boolean direct) {
        SocketChannel own = expected.get(side).channel;
        SocketChannel peer = expected.get(1 - side).channel;
        boolean hasEnded = !peer.isOpen() || peer.socket().isOutputShutdown();
        int wanted = Math.min(size, unread[side]);
        if (unread[side] == 0 && !hasEnded && own.isBlocking() && size > 0) {
            return;
        }
        Object result = both(side, "read " + size, end -> {
            ByteBuffer[] targets = split(new byte[size], cut, direct);
            long total = end.channel.read(targets);
            while (total >= 0 && (total < wanted || (total == 0 && size > 0 && hasEnded))) {
                total += end.channel.read(targets);
            }
            return List.of(total, targets[0].flip(), targets[1].flip());
        });
        unread[side] -= result instanceof List ? wanted : 0;
    }

    private static ByteBuffer[] split(byte[] bytes, int cut, boolean direct) {
        ByteBuffer whole = direct ? ByteBuffer.allocateDirect(bytes.length).put(bytes) : ByteBuffer.wrap(bytes);
        return new ByteBuffer[] {whole.slice(0, cut), whole.slice(cut, bytes.length - cut)};
    }

    private static Object observe(End end) throws IOException {
        end.selector.selectedKeys().clear();
        Socket socket = end.channel.socket();
        return List.of(
                end.selector.selectNow(),
                end.selector.selectNow(),
                end.selector.selectedKeys().stream().map(SelectionKey::readyOps).toList(),
                end.selector.keys().size(),
                List.of(
                        end.channel.isOpen(),
                        end.channel.isConnected(),
                        end.channel.isRegistered(),
                        end.channel.isConnectionPending()),
                List.of(
                        socket.isBound(),
                        socket.isConnected(),
                        socket.isClosed(),
                        socket.isInputShutdown(),
                        socket.isOutputShutdown()));
    }

    private Object both(int side, String name, Operation operation) {
        history.add(side + ": " + name);
        Object result = outcome(operation, expected.get(side));
        assertThat(outcome(operation, actual.get(side))).as("%s", history).isEqualTo(result);
        return result;
    }

    private static Object outcome(Operation operation, End end) {
        try {
            return operation.on(end);
        } catch (IOException | RuntimeException thrown) {
            return thrown.getClass();
        }
    }
}
