package io.verbs4j.nio;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Output;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.nio.file.Path;
import java.util.List;
import javax.management.JMX;
import javax.management.ObjectName;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** When a connection goes over TCP, and how that shows. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FallbackTest {
    private static final String EXPORTS = "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED";

    private final Hosts hosts = Hosts.inProcess(0);

    @AfterEach
    void close() throws Exception {
        System.clearProperty(Settings.MODE);
        hosts.closeOpened();
        hosts.close();
    }

    private ServerSocketChannel plainListener(SocketAddress address) throws IOException {
        return hosts.keep(Hosts.JDK.openServerSocketChannel()).bind(address);
    }

    private SocketChannel connect(SelectorProvider provider, ServerSocketChannel listener) throws IOException {
        SocketChannel client = hosts.keep(provider.openSocketChannel());
        client.connect(listener.getLocalAddress());
        return client;
    }

    private static InetSocketAddress rdmaPortOf(ServerSocketChannel listener) throws IOException {
        return Handshake.rdmaPortOf((InetSocketAddress) listener.getLocalAddress());
    }

    private static String lineOf(SocketChannel channel) throws Exception {
        ObjectName name = new ObjectName("io.verbs4j:type=Connections");
        while (!ManagementFactory.getPlatformMBeanServer().isRegistered(name)) {
            Thread.sleep(10);
        }
        String start = Connections.text((InetSocketAddress) channel.getLocalAddress()) + " ";
        String peer = Connections.text((InetSocketAddress) channel.getRemoteAddress()) + " ";
        return JMX
                .newMXBeanProxy(ManagementFactory.getPlatformMBeanServer(), name, ConnectionsMXBean.class)
                .getOpenConnections()
                .stream()
                .filter(line -> line.startsWith(start) && line.contains(peer))
                .findAny()
                .orElseThrow();
    }

    @Test
    void neitherAPlainServerNorAStrangerOnItsRdmaPortGetsAByteOfOurs() throws Exception {
        ServerSocketChannel server = plainListener(Hosts.ANY_PORT);
        ServerSocketChannel stranger = plainListener(rdmaPortOf(server));

        for (int index = 0; index < 2; index++) {
            SocketChannel client = connect(hosts.client, server);
            assertThat(lineOf(client)).contains("over TCP", "did not answer");
            client.close();
            assertThat(Hosts.readToEnd(hosts.keep(server.accept()))).isEmpty();
        }
        assertThat(Hosts.readToEnd(hosts.keep(stranger.accept()))).isEmpty();
        stranger.configureBlocking(false);
        assertThat(stranger.accept())
                .as("The second client has waited for it too")
                .isNull();
    }

    @Test
    void aClientNeverLandsOnAnotherServerThatHasTheSameRdmaPort() throws Exception {
        ServerSocketChannel first = hosts.listen();
        ServerSocketChannel second = hosts.keep(hosts.server.openServerSocketChannel());
        second.bind(new InetSocketAddress(
                InetAddress.getLoopbackAddress(), first.socket().getLocalPort() % 4536 + 4 * 4536));

        assertThat(lineOf(connect(hosts.client, second))).contains("over TCP", "belongs to another server");
        assertThat(lineOf(hosts.keep(second.accept()))).contains("over TCP", "cannot be bound");
        assertThat(lineOf(connect(hosts.client, first))).contains("over RDMA");
    }

    @Test
    void aShortTimeoutStillReachesAServerWhoseRdmaPortIsSilent() throws Exception {
        ServerSocketChannel server = plainListener(Hosts.ANY_PORT);
        plainListener(rdmaPortOf(server));
        System.setProperty("verbs4j.nio.timeout", "600");
        try (Hosts patient = Hosts.withPlainServer()) {
            SocketChannel client = hosts.keep(patient.client.openSocketChannel());
            client.socket().connect(server.getLocalAddress(), 3000);

            assertThat(lineOf(client)).contains("over TCP", "longer to set up");
            assertThat(lineOf(connect(patient.client, server))).contains("over TCP", "longer to set up");
        } finally {
            System.clearProperty("verbs4j.nio.timeout");
        }
    }

    @Test
    void aListenerThatSharesItsPortLeavesTheChoiceToTheKernel() throws Exception {
        ServerSocketChannel server = hosts.keep(hosts.server.openServerSocketChannel());
        connect(
                hosts.client,
                server.setOption(StandardSocketOptions.SO_REUSEPORT, true).bind(Hosts.ANY_PORT));

        assertThat(lineOf(hosts.keep(server.accept()))).contains("over TCP", "SO_REUSEPORT");
    }

    @Test
    void eachPathShowsInJfr(@TempDir Path directory) throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("io.verbs4j.Connection");
            recording.start();
            ServerSocketChannel server = hosts.listen();
            for (SelectorProvider provider : List.of(hosts.client, Hosts.JDK)) {
                connect(provider, server);
                hosts.keep(server.accept());
            }
            recording.dump(directory.resolve("events"));
        }

        assertThat(RecordingFile.readAllEvents(directory.resolve("events")))
                .extracting(event -> event.getString("path") + " " + event.getString("reason"))
                .containsExactly("RDMA null", "RDMA null", "TCP The client did not ask for RDMA.");
    }

    @Test
    void requiredRdmaRefusesPlainPeers() throws Exception {
        System.setProperty(Settings.MODE, "required");
        try (Hosts strict = Hosts.inProcess(0)) {
            ServerSocketChannel plain = plainListener(Hosts.ANY_PORT);
            assertThatThrownBy(() -> connect(strict.client, plain))
                    .isInstanceOf(ConnectException.class)
                    .hasMessageContainingAll("requires", "Nothing offers RDMA");

            ServerSocketChannel server = strict.listen();
            SocketChannel refused = connect(Hosts.JDK, server);
            server.configureBlocking(false);
            assertThat(server.accept()).isNull();
            assertThatThrownBy(() -> Hosts.readToEnd(refused)).hasMessage("Connection reset");
            assertThat(lineOf(strict.connect().server())).contains("over RDMA");
            strict.closeOpened();
        }
    }

    @Test
    void aJvmWithoutADeviceRunsOnTcpAndSaysWhy() throws Exception {
        ServerSocketChannel server = plainListener(Hosts.ANY_PORT);
        for (String java : Project.everyJava()) {
            try (Program writer = FullWriter.start(
                    java, server.getLocalAddress(), "close", EXPORTS, "-Dverbs4j.nio.devices=absent_0")) {
                Output output = writer.finish().requireSuccess();

                assertThat(output.err()).containsPattern("over TCP.*device");
                assertThat(Hosts.readToEnd(hosts.keep(server.accept())))
                        .hasSize(Integer.parseInt(output.out().strip()));
            }
        }
    }

    @Test
    void aMissingFlagOrABadSettingIsNamed() {
        try (Program withoutFlag = FullWriter.start(Project.java(), Hosts.ANY_PORT, "close");
                Program mistyped =
                        FullWriter.start(Project.java(), Hosts.ANY_PORT, "close", EXPORTS, "-Dverbs4j.nio.rdma=true")) {
            assertThat(withoutFlag.finish().err()).contains("Start the JVM with " + EXPORTS);
            assertThat(mistyped.finish().err()).contains("must be preferred, required or off");
        }
    }
}
