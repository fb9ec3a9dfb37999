package io.verbs4j.nio;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channel;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Pipe;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** What channels and selectors do. It runs on the JDK's too, which shows that the expectations are right. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ChannelContract {
    private static final long PATIENCE_MILLIS = 60_000;

    Hosts hosts;

    abstract Hosts open();

    @BeforeAll
    void start() {
        hosts = open();
    }

    @AfterEach
    void closeChannels() throws Exception {
        hosts.closeOpened();
    }

    @AfterAll
    void stop() {
        hosts.close();
    }

    private static <T> FutureTask<T> inBackground(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread.ofPlatform().daemon().start(task);
        return task;
    }

    /** Starts the work, and returns its thread once that has had time to block. */
    private static Thread blocked(FutureTask<?> task) throws InterruptedException {
        Thread thread = Thread.ofPlatform().daemon().start(task);
        assertThat(thread.join(Duration.ofMillis(200))).as("It has ended").isFalse();
        return thread;
    }

    private static int fill(SocketChannel channel, ByteBuffer source) throws Exception {
        channel.configureBlocking(false);
        for (int idle = 0; idle < 10; ) {
            idle = channel.write(source) > 0 ? 0 : idle + 1;
            Thread.sleep(idle * 5L);
        }
        assertThat(source.hasRemaining()).as("The buffers have a bound").isTrue();
        return source.position();
    }

    @Test
    void aChannelForIpv4RefusesAnIpv6Address() throws IOException {
        SocketChannel channel = hosts.keep(hosts.client.openSocketChannel(StandardProtocolFamily.INET));

        assertThatThrownBy(() -> channel.connect(new InetSocketAddress(InetAddress.ofLiteral("::1"), 1)))
                .isInstanceOf(UnsupportedAddressTypeException.class);
    }

    @Test
    void eachDirectionCarriesItsBytesAndEndsOnItsOwn() throws Exception {
        Hosts.Pair pair = hosts.connect();
        byte[] request = Hosts.bytes(3_000_001);
        long before = hosts.bytesOverRdma();
        FutureTask<byte[]> received = inBackground(() -> Hosts.readToEnd(pair.server()));

        assertThat(pair.client().write(ByteBuffer.wrap(request))).isEqualTo(request.length);
        pair.client().shutdownOutput();
        assertThat(Arrays.mismatch(received.get(), request)).isEqualTo(-1);
        pair.server().write(ByteBuffer.wrap(Hosts.bytes(9)));
        pair.server().close();
        assertThat(Hosts.readToEnd(pair.client())).isEqualTo(Hosts.bytes(9));
        assertThat(hosts.bytesOverRdma() - before >= request.length).isEqualTo(hosts.usesRdma());
    }

    @Test
    void bothEndsAgreeOnTheAddresses() throws Exception {
        ServerSocketChannel listener = hosts.listen();
        for (boolean binds : new boolean[] {false, true}) {
            SocketChannel client = hosts.keep(hosts.client.openSocketChannel());
            SocketAddress bound = binds ? client.bind(Hosts.ANY_PORT).getLocalAddress() : null;
            client.connect(listener.getLocalAddress());
            SocketChannel server = hosts.keep(listener.accept());

            assertThat(client.getRemoteAddress())
                    .isEqualTo(listener.getLocalAddress())
                    .isEqualTo(server.getLocalAddress());
            assertThat(client.getLocalAddress())
                    .isEqualTo(server.getRemoteAddress())
                    .isEqualTo(binds ? bound : client.socket().getLocalSocketAddress());
            assertThat(server.socket().getPort()).isEqualTo(client.socket().getLocalPort());
            assertThat(server.socket().getChannel()).isSameAs(server);
            server.close();
            assertThat(server.socket().getRemoteSocketAddress()).isEqualTo(client.getLocalAddress());
        }
    }

    @Test
    void aServerThatSpeaksFirstIsHeard() throws Exception {
        Hosts.Pair pair = hosts.connect();
        pair.server().socket().getOutputStream().write(7);

        assertThat(pair.client().socket().getInputStream().read()).isEqualTo(7);
    }

    @Test
    void aClientMayWriteAndCloseBeforeItIsAccepted() throws Exception {
        ServerSocketChannel listener = hosts.listen();
        try (SocketChannel client = hosts.client.openSocketChannel()) {
            client.connect(listener.getLocalAddress());
            client.write(ByteBuffer.wrap(Hosts.bytes(20_000)));
        }

        assertThat(Hosts.readToEnd(hosts.keep(listener.accept()))).isEqualTo(Hosts.bytes(20_000));
    }

    @Test
    void aReaderThatStallsGetsAllThatWasWrittenBeforeTheClose() throws Exception {
        Hosts.Pair pair = hosts.connect();
        byte[] all = Hosts.bytes(32 << 20);
        int accepted = fill(pair.client(), ByteBuffer.wrap(all));
        pair.client().close();
        Thread.sleep(1500);

        assertThat(Arrays.mismatch(Hosts.readToEnd(pair.server()), Arrays.copyOf(all, accepted)))
                .isEqualTo(-1);
    }

    @Test
    void closedChannelsWhosePeersStallLeaveTheCarriersToOthers() throws Exception {
        List<Hosts.Pair> pairs = new ArrayList<>();
        List<Integer> accepted = new ArrayList<>();
        for (int index = 0; index < Math.min(4, Runtime.getRuntime().availableProcessors()); index++) {
            pairs.add(hosts.connect());
            accepted.add(fill(pairs.getLast().client(), ByteBuffer.allocate(32 << 20)));
            pairs.getLast().client().close();
        }
        for (Hosts.Pair pair : pairs) {
            FutureTask<byte[]> read = new FutureTask<>(() -> Hosts.readToEnd(pair.server()));
            Thread.startVirtualThread(read);
            assertThat(read.get()).hasSize(accepted.removeFirst());
        }
    }

    @Test
    void aFullChannelIsSelectedForWritingOnceItsPeerReads() throws Exception {
        Hosts.Pair pair = hosts.connect();
        int accepted = fill(pair.client(), ByteBuffer.allocate(32 << 20));
        Selector selector = hosts.keep(hosts.client.openSelector());
        pair.client().register(selector, SelectionKey.OP_WRITE);

        assertThat(selector.select(100)).isZero();
        FutureTask<byte[]> read =
                inBackground(() -> pair.server().socket().getInputStream().readNBytes(accepted));
        assertThat(selector.select(PATIENCE_MILLIS)).isOne();
        assertThat(read.get()).hasSize(accepted);
    }

    @Test
    void noLingerGivesAReset() throws Exception {
        Hosts.Pair pair = hosts.connect();
        pair.client().setOption(StandardSocketOptions.SO_LINGER, 0).close();

        assertThatThrownBy(() -> Hosts.readToEnd(pair.server()))
                .isInstanceOf(SocketException.class)
                .hasMessage("Connection reset");
    }

    @Test
    void writingToAClosedPeerFailsInTheEnd() throws Exception {
        Hosts.Pair pair = hosts.connect();
        pair.server().close();

        assertThatThrownBy(() -> {
                    while (true) {
                        pair.client().write(ByteBuffer.allocate(1000));
                    }
                })
                .isInstanceOf(IOException.class);
    }

    @Test
    void writingToAPeerThatClosedWhileItWasFullFailsToo() throws Exception {
        Hosts.Pair pair = hosts.connect();
        fill(pair.server(), ByteBuffer.allocate(32 << 20));
        pair.server().close();

        assertThatThrownBy(() -> {
                    for (int mebibytes = 0; mebibytes < 64; mebibytes++) {
                        pair.client().write(ByteBuffer.allocate(1 << 20));
                    }
                })
                .isInstanceOf(IOException.class);
    }

    @Test
    void aRefusedConnectClosesTheChannel() throws Exception {
        SocketAddress nobody;
        try (ServerSocketChannel listener = hosts.listen()) {
            nobody = listener.getLocalAddress();
        }
        SocketChannel blocking = hosts.client.openSocketChannel();
        SocketChannel other = hosts.client.openSocketChannel();
        Selector selector = hosts.keep(hosts.client.openSelector());

        assertThatThrownBy(() -> blocking.connect(nobody)).isInstanceOf(ConnectException.class);
        assertThatThrownBy(() -> {
                    other.configureBlocking(false);
                    other.connect(nobody);
                    other.register(selector, SelectionKey.OP_CONNECT);
                    selector.select(PATIENCE_MILLIS);
                    other.finishConnect();
                })
                .isInstanceOf(ConnectException.class);
        assertThat(blocking.isOpen() || other.isOpen()).isFalse();
    }

    @Test
    void aSelectorConnectsAndAccepts() throws Exception {
        ServerSocketChannel listener = hosts.listen();
        Selector accepting = hosts.keep(hosts.server.openSelector());
        Selector connecting = hosts.keep(hosts.client.openSelector());
        listener.configureBlocking(false).register(accepting, SelectionKey.OP_ACCEPT);
        SocketChannel client = hosts.keep(hosts.client.openSocketChannel());
        client.configureBlocking(false);
        assertThat(listener.accept()).isNull();

        assertThat(client.connect(listener.getLocalAddress())).isFalse();
        assertThat(client.isConnectionPending()).isTrue();
        SelectionKey key = client.register(connecting, SelectionKey.OP_CONNECT | SelectionKey.OP_READ);
        assertThat(connecting.select(PATIENCE_MILLIS)).isOne();
        assertThat(key.readyOps()).isEqualTo(SelectionKey.OP_CONNECT);
        assertThat(client.finishConnect()).isTrue();
        assertThat(accepting.select(PATIENCE_MILLIS)).isOne();
        assertThat(hosts.keep(listener.accept()).isBlocking()).isTrue();
    }

    @Test
    void anInterruptOrACloseEndsWhatBlocks() throws Exception {
        for (boolean interrupts : new boolean[] {true, false}) {
            SocketChannel reader = hosts.connect().server();
            SocketChannel writer = hosts.connect().client();
            ServerSocketChannel listener = hosts.listen();
            Map<Channel, Callable<?>> operations = Map.of(
                    reader, () -> reader.read(ByteBuffer.allocate(1)),
                    writer,
                            () -> {
                                while (true) {
                                    writer.write(ByteBuffer.allocate(1 << 20));
                                }
                            },
                    listener, listener::accept);
            for (Map.Entry<Channel, Callable<?>> operation : operations.entrySet()) {
                FutureTask<?> task = new FutureTask<>(operation.getValue());
                Thread thread = blocked(task);
                if (interrupts) {
                    thread.interrupt();
                } else {
                    operation.getKey().close();
                }

                assertThatThrownBy(task::get).hasCauseInstanceOf(ClosedChannelException.class);
                assertThat(operation.getKey().isOpen()).isFalse();
                assertThat(!interrupts || task.exceptionNow() instanceof ClosedByInterruptException)
                        .isTrue();
            }
        }
    }

    @Test
    void aSocketsTimeoutsLeaveItUsable() throws Exception {
        ServerSocket listener = hosts.listen().socket();
        listener.setSoTimeout(50);
        assertThatThrownBy(listener::accept).isInstanceOf(SocketTimeoutException.class);
        Socket client = hosts.keep(hosts.client.openSocketChannel()).socket();
        client.connect(listener.getLocalSocketAddress(), (int) PATIENCE_MILLIS);
        listener.setSoTimeout(0);
        Socket server = hosts.keep(listener.accept());
        client.setSoTimeout(50);

        assertThatThrownBy(client.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
        server.getOutputStream().write(new byte[] {1, 2, 3});
        client.setSoTimeout(0);
        assertThat(client.getInputStream().read()).isOne();
        assertThat(client.getInputStream().available()).isEqualTo(2);
    }

    @Test
    void aWakeUpAnInterruptOrACloseEndsASelection() throws Exception {
        Selector selector = hosts.keep(hosts.client.openSelector());
        SelectionKey key = hosts.connect().client().configureBlocking(false).register(selector, SelectionKey.OP_READ);

        assertThat(selector.wakeup().select()).isZero();
        FutureTask<Integer> woken = new FutureTask<>(selector::select);
        blocked(woken);
        selector.wakeup();
        assertThat(woken.get()).isZero();
        FutureTask<Boolean> interrupted = new FutureTask<>(() -> selector.select() == 0 && Thread.interrupted());
        blocked(interrupted).interrupt();
        assertThat(interrupted.get()).isTrue();
        Thread last = blocked(new FutureTask<>(selector::select));
        selector.close();
        last.join();
        assertThat(key.isValid() || key.channel().isRegistered()).isFalse();
    }

    @Test
    void oneSelectorTakesEveryKindOfChannelAndFreesTheirDescriptors(@TempDir Path directory) throws Exception {
        Selector selector = hosts.keep(hosts.client.openSelector());
        Hosts.Pair pair = hosts.connect();
        Pipe pipe = hosts.client.openPipe();
        DatagramChannel datagrams = hosts.client.openDatagramChannel().bind(Hosts.ANY_PORT);
        ServerSocketChannel unixListener = hosts.keep(hosts.client.openServerSocketChannel(StandardProtocolFamily.UNIX))
                .bind(UnixDomainSocketAddress.of(directory.resolve("socket")));
        SocketChannel unix = hosts.client.openSocketChannel(StandardProtocolFamily.UNIX);
        unix.connect(unixListener.getLocalAddress());
        SocketChannel unixPeer = hosts.keep(unixListener.accept());
        List<SelectableChannel> channels = List.of(pair.client(), pipe.source(), datagrams, unix);
        for (SelectableChannel channel : channels) {
            channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
        }
        for (WritableByteChannel peer : List.of(pair.server(), hosts.keep(pipe.sink()), unixPeer)) {
            peer.write(ByteBuffer.allocate(1));
        }
        SocketAddress port = datagrams.getLocalAddress();
        datagrams.send(ByteBuffer.allocate(1), port);
        while (selector.selectedKeys().size() < channels.size()) {
            selector.select();
        }
        assertThat(selector.selectedKeys()).extracting(SelectionKey::channel).hasSameElementsAs(channels);

        unix.keyFor(selector).cancel();
        unix.configureBlocking(true).close();
        pair.client().keyFor(selector).interestOps(0);
        pipe.source().keyFor(selector).interestOps(0);
        datagrams.keyFor(selector).interestOps(0);
        FutureTask<Integer> selecting = new FutureTask<>(selector::select);
        blocked(selecting);
        pipe.source().close();
        datagrams.close();
        selector.wakeup();
        selecting.get();
        assertThat(selector.keys()).hasSize(1);
        assertThatThrownBy(() -> pipe.sink().write(ByteBuffer.allocate(1))).hasMessage("Broken pipe");
        assertThat(hosts.keep(DatagramChannel.open()).bind(port).getLocalAddress())
                .isEqualTo(port);
    }

    @Test
    void manyThreadsEchoAtOnceAndNoneIsLeftAsleep() throws Exception {
        List<FutureTask<?>> tasks = new ArrayList<>();
        for (int index = 0; index < 8; index++) {
            Hosts.Pair pair = hosts.connect();
            Thread.Builder threads =
                    index % 2 == 0 ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
            Random random = new Random(index);
            tasks.add(new FutureTask<>(() -> pair.server()
                    .socket()
                    .getInputStream()
                    .transferTo(pair.server().socket().getOutputStream())));
            threads.start(tasks.getLast());
            tasks.add(new FutureTask<>(() -> {
                pair.client().socket().setTcpNoDelay(true);
                pair.server().socket().setTcpNoDelay(true);
                for (int round = 0; round < 100; round++) {
                    byte[] sent = Hosts.bytes(1 << random.nextInt(16));
                    pair.client().socket().getOutputStream().write(sent);
                    assertThat(Arrays.mismatch(
                                    pair.client().socket().getInputStream().readNBytes(sent.length), sent))
                            .isEqualTo(-1);
                }
                return pair.client().shutdownOutput();
            }));
            threads.start(tasks.getLast());
        }
        for (FutureTask<?> task : tasks) {
            assertThat(task.get()).isNotNull();
        }
    }

    @Test
    void randomOperationsGiveWhatTheyGiveOnTheJdk() throws Exception {
        for (long seed = 0; seed < Long.getLong("nio.seeds", 25); seed++) {
            try (Hosts jdk = Hosts.ofJdk()) {
                Parity.compare(seed, jdk, hosts);
                jdk.closeOpened();
            }
            hosts.closeOpened();
        }
    }
}
