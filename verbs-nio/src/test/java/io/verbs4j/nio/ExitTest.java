package io.verbs4j.nio;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.Rdma;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportOptions;
import io.verbs4j.transport.internal.stream.ByteStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a reader gets of a process that ends while its bytes wait. */
@Rdma.Required
class ExitTest {
    private final Hosts hosts = Hosts.onDevices();

    @AfterEach
    void close() throws Exception {
        hosts.closeOpened();
        hosts.close();
    }

    private Program start(ServerSocketChannel listener, String ending) throws IOException {
        return start(listener.getLocalAddress(), ending);
    }

    private Program start(SocketAddress server, String ending) {
        return hosts.keep(FullWriter.start(
                Project.everyJava().getLast(),
                server,
                ending,
                "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
                "-Dverbs4j.nio.rdma=required",
                "-Dverbs4j.nio.timeout=200"));
    }

    private static byte[] awaitWritten(Program writer) throws InterruptedException {
        while (!writer.outSoFar().endsWith("\n")) {
            assertThat(writer.isAlive()).as(writer.errSoFar()).isTrue();
            Thread.sleep(20);
        }
        return Arrays.copyOf(
                FullWriter.BYTES, Integer.parseInt(writer.outSoFar().strip()));
    }

    private void assertAllArrives(String ending, Duration stall) throws Exception {
        ServerSocketChannel listener = hosts.listen();
        Program writer = start(listener, ending);
        byte[] written = awaitWritten(writer);
        Thread.sleep(stall);

        assertThat(Arrays.mismatch(Hosts.readToEnd(hosts.keep(listener.accept())), written))
                .isEqualTo(-1);
        assertThat(writer.finish().requireSuccess().err()).contains("over RDMA").doesNotContain("Exception");
        assertThat(hosts.bytesOverRdma()).isGreaterThanOrEqualTo(written.length);
    }

    @Test
    void aProcessThatClosesAndEndsLosesNothing() throws Exception {
        assertAllArrives("close", Duration.ofSeconds(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"exit", "hook"})
    @Tag(Mlx5Rig.ONLY)
    void aProcessThatExitsWithAnOpenChannelGivesACleanEnd(String ending) throws Exception {
        assertAllArrives(ending, Duration.ofSeconds(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"close", "exit", "flood-in-hook"})
    @Tag(Mlx5Rig.ONLY)
    @Timeout(100)
    void aParentMayReadOnlyAfterItsChildHasExited(String ending) throws Exception {
        ServerSocketChannel listener = hosts.listen();
        String out = start(listener, ending).finish().requireSuccess().out();
        byte[] written = Arrays.copyOf(
                FullWriter.BYTES, Integer.parseInt(out.lines().toList().getLast()));

        assertThat(Arrays.mismatch(Hosts.readToEnd(hosts.keep(listener.accept())), written))
                .isEqualTo(-1);
        assertThat(written.length).isBetween(ending.equals("flood-in-hook") ? 3 << 20 : 512 << 10, 6 << 20);
        assertThat(hosts.bytesOverRdma()).isGreaterThanOrEqualTo(written.length);
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    @Timeout(100)
    void aWriteThatMustNotBlockReturnsDuringTheExitAlthoughThePeerIsFrozen() throws Exception {
        ServerSocketChannel free = hosts.listen();
        SocketAddress address = free.getLocalAddress();
        free.close();
        Program reader = start(address, "serve");
        awaitWritten(reader);
        Program writer = start(address, "knock-in-hook");
        awaitWritten(writer);
        reader.signal("STOP");

        assertThat(writer.finish().requireSuccess().err()).contains("over RDMA", "A write has taken nothing.");
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    @Timeout(100)
    void aStalledReaderDoesNotHoldUpAnotherHookThatCloses() throws Exception {
        ServerSocketChannel listener = hosts.listen();
        Program writer = start(listener, "close-in-hook");
        byte[] written = awaitWritten(writer);
        while (!writer.errSoFar().contains("The close has returned.")) {
            assertThat(writer.isAlive()).as(writer.errSoFar()).isTrue();
            Thread.sleep(20);
        }

        assertThat(Arrays.mismatch(Hosts.readToEnd(hosts.keep(listener.accept())), written))
                .isEqualTo(-1);
        writer.finish().requireSuccess();
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    @Timeout(100)
    void anExitDoesNotWaitForAReaderInTheSameProcess() throws Exception {
        assertThat(start(hosts.listen(), "self").finish().requireSuccess().err())
                .contains("over RDMA");
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    @Timeout(100)
    void anExitDoesNotWaitForAPeerThatWaitsForIt() throws Exception {
        ServerSocketChannel listener = hosts.listen();
        Program writer = start(listener, "exit");
        SocketChannel accepted = hosts.keep(listener.accept());

        assertThatThrownBy(() -> accepted.write(ByteBuffer.allocate(32 << 20))).isInstanceOf(IOException.class);
        writer.finish().requireSuccess();
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    @Timeout(100)
    void aFrozenPeerOutlastsThePeerTimeoutButDoesNotHoldAnExitUp() throws Exception {
        Transport transport =
                hosts.keep(Transport.rdma(TransportOptions.defaults().engines(0).peerTimeout(Duration.ofSeconds(2))));
        ServerSocketChannel listener = hosts.keep(new RdmaSelectorProvider(transport).openServerSocketChannel())
                .bind(Hosts.ANY_PORT);
        Program writer = start(listener, "wait");
        StreamChannel accepted = (StreamChannel) hosts.keep(listener.accept());
        ByteStream bytes = accepted.connected().stream.bytes;
        bytes.waitAsTcp();
        byte[] written = awaitWritten(writer);
        writer.signal("STOP");
        Thread.sleep(4000);
        bytes.announceExit();
        assertThat(bytes.owesAnAbsentPeerOnlyTheEnd()).isTrue();
        accepted.write(ByteBuffer.allocate(1));
        assertThat(bytes.owesAnAbsentPeerOnlyTheEnd()).isFalse();
        writer.signal("CONT");

        assertThat(Arrays.mismatch(accepted.socket().getInputStream().readNBytes(written.length), written))
                .isEqualTo(-1);
    }

    @Test
    @Tag("slow")
    void aReaderMayStallForOverAMinute() throws Exception {
        assertAllArrives("close", Duration.ofSeconds(70));
    }

    @Test
    @Tag("slow")
    @Tag(Mlx5Rig.ONLY)
    @Timeout(600)
    void aSlowReaderIsWaitedForAsLongAsItReads() throws Exception {
        ServerSocketChannel listener = hosts.listen();
        Program writer = start(listener, "close-and-wait");
        byte[] written = awaitWritten(writer);
        InputStream stream = hosts.keep(listener.accept()).socket().getInputStream();
        ByteArrayOutputStream received = new ByteArrayOutputStream();
        for (int pauses = 0; pauses < 2; pauses++) {
            Thread.sleep(Duration.ofSeconds(190));
            received.write(stream.readNBytes(written.length / 8));
        }
        stream.transferTo(received);

        assertThat(Arrays.mismatch(received.toByteArray(), written)).isEqualTo(-1);
    }

    @Test
    @Tag(Mlx5Rig.ONLY)
    void aProcessThatIsKilledGivesARightPrefixAndThenAReset() throws Exception {
        ServerSocketChannel listener = hosts.listen();
        Program writer = start(listener, "wait");
        byte[] written = awaitWritten(writer);
        writer.signal("KILL");
        writer.finish();
        InputStream stream = hosts.keep(listener.accept()).socket().getInputStream();
        ByteArrayOutputStream received = new ByteArrayOutputStream();

        assertThatThrownBy(() -> stream.transferTo(received)).hasMessage("Connection reset");
        assertThat(Arrays.mismatch(received.toByteArray(), written))
                .isEqualTo(received.size())
                .isPositive();
    }
}
