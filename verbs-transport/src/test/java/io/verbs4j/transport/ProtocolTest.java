package io.verbs4j.transport;

import static io.verbs4j.transport.Peer.WAIT;
import static io.verbs4j.transport.Peer.await;
import static io.verbs4j.transport.Peer.bytes;
import static io.verbs4j.transport.Peer.next;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.internal.ports.PortAddress;
import io.verbs4j.internal.ports.PortTraits;
import io.verbs4j.transport.TransportException.Reason;
import io.verbs4j.transport.internal.nic.InProcessProvider;
import io.verbs4j.transport.internal.nic.Link;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.nic.Nic;
import io.verbs4j.transport.internal.wire.Credits;
import io.verbs4j.transport.internal.wire.Frame;
import io.verbs4j.transport.internal.wire.Frames;
import io.verbs4j.transport.internal.wire.Hello;
import io.verbs4j.transport.internal.wire.PortOffer;
import io.verbs4j.transport.internal.wire.Route;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A peer that writes the protocol's bytes itself: right ones, wrong ones, and those of another release. */
@Timeout(240)
class ProtocolTest {
    private static final HexFormat HEX = HexFormat.of();

    private static final String MARK = "0011" + HEX.formatHex("verbs4j-transport".getBytes(UTF_8));

    /** The fields after the version: the number 5, a timeout of 10 s, messages of 100 bytes, and the RoCE port "p". */
    private static final String FIELDS = "00080000000000000005 00080000000000002710 00080000000000000064"
            + "00080000000000000001 000170 0004526f4345 00026162";

    private static final Route ROUTE = new Route(0xffff, Route.BY_LID);
    private static final byte[] HELLO_OF_VERSION_ONE = parse("0009" + MARK + "00080000000000000001" + FIELDS);

    private final Transport transport = Transport.inProcess(
            TransportOptions.defaults().maxMessageSize(20_000).peerTimeout(Duration.ofSeconds(2)));
    private final Peer server = new Peer();
    private final InProcessProvider provider = new InProcessProvider();
    private final Nic nic = provider.nics().getFirst();
    private final Memory memory = provider.allocate(8192);
    private final Link link = nic.openQueue(() -> {}).createLink(ROUTE, new Link.Listener() {
        @Override
        public void onCompleted() {}

        @Override
        public void onReceived(int length, boolean hasImmediate, int immediate) {}

        @Override
        public void onFailed(String cause, boolean denied) {}
    });
    private final Socket socket = new Socket();

    private static byte[] parse(String hex) {
        return HEX.parseHex(hex.replace(" ", ""));
    }

    @BeforeEach
    void dial() throws IOException {
        socket.connect(transport.listen(Peer.ANY_PORT, server).address());
    }

    @AfterEach
    void close() throws IOException {
        socket.close();
        link.close(List.of());
        transport.close();
        provider.close();
    }

    private void send(List<byte[]> frame) throws IOException {
        socket.getOutputStream().write(Frames.encode(frame).array());
    }

    private static List<byte[]> receive(Socket from) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(Frames.MAX_BYTES);
        for (int read = from.getInputStream().read();
                read >= 0;
                read = from.getInputStream().read()) {
            List<byte[]> frame =
                    Frames.decode(bytes.put((byte) read).duplicate().flip());
            if (frame != null) {
                return frame;
            }
        }
        throw new EOFException();
    }

    /** Sets one rail up. */
    private void connect() throws IOException, InterruptedException {
        List<PortOffer> ports = List.of(nic.offer());
        send(new Hello(5, 60_000, 100, ports, Credits.MIN_WINDOW).toFrame());
        assertThat(Hello.of(receive(socket)).maxMessageSize()).isEqualTo(20_000);
        IntStream.range(0, Credits.RECEIVES).forEach(_ -> link.receive(memory, 4096, Credits.SMALLEST_RECEIVE));
        Frame.LinkEnd own = new Frame.LinkEnd(
                HEX.formatHex(link.address()), provider.scratch().remoteView(nic));
        send(new Frame.RailOffer(0, 0, 0, ROUTE, 0, own).toItems());
        link.connect(HEX.parseHex(
                ((Frame.RailAnswer) Frame.of(receive(socket))).end().link()));
        send(new Frame.RailUp(0).toItems());
        assertThat(Frame.of(receive(socket))).isEqualTo(new Frame.RailUp(0));
        send(new Frame.Open().toItems());
        next(server.connected);
    }

    /** Without an immediate it is a control packet. */
    private void sendPacket(String hex, Integer immediate) {
        byte[] packet = parse(hex);
        memory.copyFrom(0, MemorySegment.ofArray(packet), 0, packet.length);
        if (immediate == null) {
            link.send(memory, 0, packet.length);
        } else {
            link.sendWithImmediate(memory, 0, packet.length, immediate, true);
        }
    }

    @Test
    void recordsAreUnderstoodHoweverThePacketsCutThem() throws Exception {
        connect();
        sendPacket("02000000 00000001 6869000000000000  09000000 01000001 6162636465666768", 0);
        sendPacket("6900000000000000  00000000 02000004", 0);

        assertThat(List.of(next(server.messages), next(server.messages)))
                .map(bytes -> new String(bytes, UTF_8))
                .containsExactly("hi", "abcdefghi");
        assertThat(Frame.of(receive(socket)))
                .isInstanceOfSatisfying(
                        Frame.Goodbye.class, last -> assertThat(last.received()).isEqualTo(48));
        assertThat(next(server.ends).reason()).isEqualTo(Reason.PEER_CLOSED);
    }

    @Test
    void helloAndRemoteBufferHaveTheDocumentedBytes() throws IOException {
        byte[] hello = parse("000a" + MARK + "00080000000000000002"
                + FIELDS.replace(
                        "00026162",
                        "003b 0008 00080000000000000001 00080000000000000004 00080000000000061a80 00016d 000161 00047fff9234"
                                + "00020303 00093130 2e302e302f3234")
                + "00080000000000004000");
        byte[] remote = parse("4202 0000000000000005 0000000000000007 0000000000001000 01 00000006 00000002 01"
                + "00000003 00 00 00007f0000001000 00001234 00007f0000002000 00005678");
        PortTraits port = new PortTraits(
                "p",
                1,
                "RoCE",
                true,
                400,
                "m",
                "a",
                List.of(new PortAddress(3, true, true, "10.0.0/24")),
                List.of(0x7fff, 0x9234));
        Hello expected = new Hello(5, 10_000, 100, List.of(new PortOffer(port, 4)), 16_384);

        assertThat(Hello.of(Frames.decode(ByteBuffer.wrap(hello)))).isEqualTo(expected);
        assertThat(Frames.encode(expected.toFrame()).array()).isEqualTo(hello);
        assertThat(RemoteBuffer.fromBytes(ByteBuffer.wrap(remote)).length()).isEqualTo(4096);
        assertThat(RemoteBuffer.fromBytes(ByteBuffer.wrap(remote)).toBytes()).isEqualTo(remote);
    }

    @Test
    void clientOfAnotherReleaseIsToldSo() throws IOException {
        socket.getOutputStream().write(HELLO_OF_VERSION_ONE);

        assertThatThrownBy(() -> Hello.of(receive(socket))).hasMessageContaining("the releases of verbs4j differ");
    }

    @Test
    void serverOfAnotherReleaseIsNamed() throws IOException {
        try (ServerSocket old = new ServerSocket(0, 1, Peer.ANY_PORT.getAddress())) {
            CompletableFuture<Endpoint> attempt =
                    transport.connect((InetSocketAddress) old.getLocalSocketAddress(), new Peer(), WAIT);
            try (Socket accepted = old.accept()) {
                accepted.getOutputStream().write(HELLO_OF_VERSION_ONE);

                assertThatThrownBy(attempt::join).hasMessageContaining("the releases of verbs4j differ");
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "a kind that does not exist,         00000000 00000009, 0",
        "a message above the limit,          214e0000 00000001, 0",
        "a negative length,                  ffffffff 00000001, 0",
        "a stale record,                     00000000 ffffff01, 0",
        "a packet that is not aligned,       00000000 00000001 00, 0",
        "keys that name nothing,             01000000 00000002 4200000000000000, 0",
        "a message after the end,            00000000 00000003 00000000 01000001, 0",
        "a credit that was never spent,      00000000 00000001, 1",
        "an acknowledgement of nothing,      00000000 00000001, 16384",
        "a control packet that is too short, 0000000000000000,",
        "a gap in the stream,                0000000000000000 0800000000000000 0000000000000000 0000000000000000 0000000000000000,",
        "a read of no message,               0000000000000000 0000000000000000 0100000000000000 0000000000000000 0000000000000000,",
        "a release of no grant,              0000000000000000 0000000000000000 0000000000000000 0000000000000000 0000000000000000 0100000000000003,",
        "a question without a body,          0000000000000000 0000000000000000 0000000000000000 0000000000000000 0000000000000000 0000000000000006,",
        "an answer without a body,           0000000000000000 0000000000000000 0000000000000000 0000000000000000 0000000000000000 0000000000000007,",
        "a door that was never offered,      0000000000000000 0000000000000000 0000000000000000 0000000000000000 0000000000000000 000000000000000a,",
    })
    void whatBreaksTheProtocolEndsThatEndpoint(String fault, String packet, Integer immediate) throws Exception {
        connect();
        sendPacket(packet, immediate);

        assertThat(((Frame.Goodbye) Frame.of(receive(socket))).cause())
                .as(fault)
                .contains("broke the protocol");
        assertThat(next(server.ends).reason()).isEqualTo(Reason.PROTOCOL_ERROR);
        assertThat(server.messages).isEmpty();
    }

    @Test
    void halfSentMessageHasADeadlineThoughItsSenderLives() throws Exception {
        connect();
        sendPacket("204e0000 00000001 0000000000000000", 0);
        for (int beats = 0; beats < 12 && server.ends.isEmpty(); beats++) {
            Thread.sleep(500);
            sendPacket("0000000000000000 1000000000000000" + "00".repeat(24), null);
        }

        assertThat(next(server.ends)).hasMessageContaining("did not send the rest");
        await(() -> transport.pinnedBytes() == 0);
    }

    @Test
    void strangerIsDroppedUnheard() throws Exception {
        socket.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8));

        assertThatThrownBy(() -> receive(socket)).isInstanceOf(IOException.class);
        assertThat(server.connected).isEmpty();
    }
}
