package io.verbs4j.cm;

import static io.verbs4j.cm.Ends.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.verbs4j.AddressHandle;
import io.verbs4j.CompletionQueue;
import io.verbs4j.CompletionTimeoutException;
import io.verbs4j.Completions;
import io.verbs4j.Device;
import io.verbs4j.MemoryRegion;
import io.verbs4j.QpOptions;
import io.verbs4j.SendFlags;
import io.verbs4j.UdQueuePair;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Rdma;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Datagrams to a peer that is found by its address, and to a multicast group. */
@Rdma.Required
@Tag(Rdma.CM)
class DatagramTest {
    private static final int UDADDY_PORT = 7174;
    private static final InetAddress GROUP = InetAddress.ofLiteral("239.18.0.1");
    private final ConnectionManager manager = ConnectionManager.open();

    private final class Member {
        final DatagramEndpoint endpoint;
        final UdQueuePair queuePair;
        final MemoryRegion region;
        final CompletionQueue received;

        Member(String address) {
            this(address, 0);
        }

        Member(String address, int port) {
            endpoint = manager.openDatagramEndpoint(new InetSocketAddress(address, port));
            Device device = endpoint.port().device();
            received = device.createCompletionQueue(16);
            queuePair = endpoint.createQueuePair(
                    device.createProtectionDomain(),
                    QpOptions.on(endpoint.port())
                            .completions(device.createCompletionQueue(128))
                            .receiveCompletions(received)
                            .receiveDepth(16));
            region = queuePair.domain().allocate(4096);
        }

        void expect() {
            queuePair.receive(1, region, 2048, 1024);
        }

        void send(AddressHandle destination, String text) {
            region.segment().setString(0, text);
            queuePair.send(2, region, 0, 100, destination, SendFlags.NONE);
        }

        String next() throws InterruptedException {
            Completions done = received.newBuffer(1);
            received.await(done, PATIENCE);
            done.next();
            done.requireSuccess();
            return region.segment().getString(2048 + UdQueuePair.HEADER_BYTES);
        }
    }

    @AfterEach
    void close() {
        manager.close();
    }

    @Test
    void peerIsFoundByItsAddressWhileItIsOpen() throws Exception {
        Member client = new Member(Rdma.address());
        Member server = new Member(Rdma.peerAddress());
        server.expect();
        client.send(client.endpoint.resolve(server.endpoint.address(), PATIENCE), "hello");
        assertThat(server.next()).isEqualTo("hello");

        server.endpoint.close();
        assertThatExceptionOfType(ConnectionException.class)
                .isThrownBy(() -> client.endpoint.resolve(server.endpoint.address(), Duration.ofSeconds(2)));
    }

    @Test
    void everyMemberGetsADatagramUntilItLeaves() throws Exception {
        Member sender = new Member(Rdma.address());
        Member staying = new Member(Rdma.peerAddress());
        Member leaving = new Member(Rdma.peerAddress());
        AddressHandle everyone = sender.endpoint.join(GROUP, PATIENCE).destination();
        staying.endpoint.join(GROUP, PATIENCE);
        MulticastGroup membership = leaving.endpoint.join(GROUP, PATIENCE);

        for (String text : List.of("first", "second")) {
            staying.expect();
            leaving.expect();
            sender.send(everyone, text);
            assertThat(staying.next()).isEqualTo(text);
            if (text.equals("first")) {
                assertThat(leaving.next()).isEqualTo(text);
                membership.close();
            }
        }
        assertThatExceptionOfType(CompletionTimeoutException.class)
                .isThrownBy(() -> leaving.received.await(leaving.received.newBuffer(1), Duration.ofMillis(100)));
        assertThatIllegalStateException()
                .isThrownBy(() -> staying.endpoint.join(GROUP, PATIENCE))
                .withMessageContaining("already");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> staying.endpoint.join(InetAddress.ofLiteral("10.0.0.1"), PATIENCE));
        staying.endpoint.port().device().close();
    }

    @Test
    void rdmaCoresUdaddyGetsItsAnswer() throws Exception {
        Member server = new Member(Rdma.peerAddress(), UDADDY_PORT);
        server.expect();
        try (Program udaddy =
                new Program(List.of("udaddy", "-s", Rdma.peerAddress(), "-b", Rdma.address(), "-C", "1"), Map.of())) {

            Completions done = server.received.newBuffer(1);
            server.received.await(done, PATIENCE);
            done.next();
            server.send(server.queuePair.createReplyHandle(done, server.region, 2048), "answer");
            assertThat(udaddy.finish().requireSuccess().out()).contains("data transfers complete");
        }
    }
}
