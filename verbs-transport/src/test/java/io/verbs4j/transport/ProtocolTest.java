package io.verbs4j.transport;

import static io.verbs4j.transport.Peer.bytes;
import static io.verbs4j.transport.Peer.next;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.Access;
import io.verbs4j.RemoteRegion;
import io.verbs4j.transport.TransportException.Reason;
import io.verbs4j.transport.internal.nic.InProcessProvider;
import io.verbs4j.transport.internal.nic.Link;
import io.verbs4j.transport.internal.nic.Memory;
import io.verbs4j.transport.internal.wire.ControlSocket;
import io.verbs4j.transport.internal.wire.FlowControl;
import io.verbs4j.transport.internal.wire.Goodbye;
import io.verbs4j.transport.internal.wire.Hello;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A client that writes the protocol's bytes itself: those of version 1, and wrong ones. */
class ProtocolTest {
    private static final HexFormat HEX = HexFormat.of();

    private final Transport transport =
            Transport.inProcess(TransportOptions.defaults().maxMessageSize(20_000));
    private final Peer server = new Peer();
    private final InProcessProvider provider = new InProcessProvider();
    private final Memory memory = provider.allocate(FlowControl.RING_BYTES);
    private final Link link = provider.nics().getFirst().createLink(new Link.Listener() {
        @Override
        public void onCompleted() {}

        @Override
        public void onNotified(int immediate) {}

        @Override
        public void onFailed(String cause, boolean denied) {}
    });
    private final ControlSocket control = new ControlSocket(new Socket());

    @BeforeEach
    void dial() throws IOException {
        control.socket().connect(transport.listen(Peer.ANY_PORT, server).address());
    }

    @AfterEach
    void close() {
        control.close();
        link.close();
        transport.close();
    }

    /** Sets one rail up, and writes these bytes to the start of the server's ring. */
    private void connectAndWrite(String hex, int immediate) throws IOException, InterruptedException {
        Hello.PortOffer port =
                new Hello.PortOffer("port", provider.nics().getFirst().network(), "");
        control.send(new Hello(2, 5, 10_000, 100, List.of(port)).toFrame());
        assertThat(Hello.of(control.receive()).version()).isOne();
        control.send(List.of(ControlSocket.bytesOf(0), link.address()));
        link.connect(control.receive().getFirst());
        IntStream.range(0, FlowControl.RECEIVES).forEach(count -> link.receive(memory));
        control.send(List.of(link.bind(memory, 0, FlowControl.RING_BYTES, new Access[] {Access.REMOTE_WRITE})
                .remoteView()
                .toBytes()));
        RemoteRegion ring = RemoteRegion.fromBytes(control.receive().getFirst());
        control.send(List.of());

        byte[] records = HEX.parseHex(hex.replace(" ", ""));
        memory.copyFrom(0, MemorySegment.ofArray(records), 0, records.length);
        next(server.connected);
        link.notifyPeer(memory, 0, records.length, ring, 0, immediate);
    }

    @Test
    void recordsOfVersionOneAreUnderstood() throws Exception {
        connectAndWrite(
                "02000000 02000001 6869000000000000  03000000 01000001 6100000000000000  03000000 02000001 6263000000000000",
                6);
        control.socket()
                .getOutputStream()
                .write(HEX.parseHex("0003" + "00080000000000000030" + "00080000000000000000" + "0000"));

        assertThat(List.of(next(server.messages), next(server.messages)))
                .map(bytes -> new String(bytes, UTF_8))
                .containsExactly("hi", "abc");
        assertThat(next(server.ends).reason()).isEqualTo(Reason.PEER_CLOSED);
    }

    @Test
    void helloAndRemoteBufferOfVersionOneAreUnchanged() throws IOException {
        byte[] hello = HEX.parseHex("0009" + "0011" + HEX.formatHex("verbs4j-transport".getBytes(UTF_8))
                + "00080000000000000001" + "00080000000000000005" + "00080000000000002710" + "00080000000000000064"
                + "00080000000000000001"
                + "000170" + "0004526f4345" + "00026162");
        byte[] remote = HEX.parseHex("4201" + "0000000000000005" + "0000000000001000" + "01" + "02" + "01"
                + "00007f0000001000" + "00001234" + "00".repeat(13));
        Hello expected = new Hello(1, 5, 10_000, 100, List.of(new Hello.PortOffer("p", "RoCE", "ab")));

        assertThat(Hello.of(ControlSocket.decode(new ByteArrayInputStream(hello))))
                .isEqualTo(expected);
        assertThat(ControlSocket.encode(expected.toFrame())).isEqualTo(hello);
        assertThat(RemoteBuffer.fromBytes(ByteBuffer.wrap(remote)).length()).isEqualTo(4096);
        assertThat(RemoteBuffer.fromBytes(ByteBuffer.wrap(remote)).toBytes()).isEqualTo(remote);
    }

    @ParameterizedTest
    @CsvSource({
        "a kind that does not exist,       00000000 00000009, 1",
        "a message above the limit,        214e0000 00000001, 1",
        "a negative length,                ffffffff 00000001, 1",
        "a body longer than any record,    00100000 00200001, 1",
        "a body longer than its message,   01000000 02000001 6162000000000000, 2",
        "a part without bytes,             05000000 00000001, 1",
        "a rendezvous that names nothing,  05000000 01000002 4200000000000000, 2",
        "bytes that were never written,    '', 1",
        "an acknowledgement of nothing,    '', 8192",
    })
    void whatBreaksTheProtocolEndsThatEndpoint(String fault, String records, int immediate) throws Exception {
        connectAndWrite(records, immediate);

        assertThat(Goodbye.of(control.receive()).cause()).as(fault).containsPattern("malformed|flow control");
        assertThat(next(server.ends).reason()).isEqualTo(Reason.PROTOCOL_ERROR);
        assertThat(server.messages).isEmpty();
    }

    @Test
    void strangerIsDroppedUnheard() throws Exception {
        control.socket().getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8));

        assertThatThrownBy(control::receive).isInstanceOf(IOException.class);
        assertThat(server.connected).isEmpty();
    }
}
