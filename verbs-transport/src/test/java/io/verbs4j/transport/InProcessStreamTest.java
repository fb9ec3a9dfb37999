package io.verbs4j.transport;

import static io.verbs4j.transport.Peer.WAIT;
import static io.verbs4j.transport.Peer.assertSame;
import static io.verbs4j.transport.Peer.bytes;
import static io.verbs4j.transport.Peer.next;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.verbs4j.transport.TransportException.Reason;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(240)
class InProcessStreamTest extends StreamContract {
    @Override
    Transport open(TransportOptions options, boolean client) {
        return Transport.inProcess(options);
    }

    @Test
    void largeConfinedMessageIsCopiedByItsOwnThreadAndNotToTheHeap() throws Exception {
        int size = 64 << 20;
        ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
        try (Pair pair = new Pair(
                        Transport.inProcess(),
                        Transport.inProcess(TransportOptions.defaults().maxMessageSize(size)));
                Arena arena = Arena.ofConfined()) {
            MemorySegment message = arena.allocateFrom(JAVA_BYTE, bytes(size, 1));
            long before = threads.getCurrentThreadAllocatedBytes();
            CompletableFuture<Void> send = pair.client.send(message);

            assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(size / 8);
            assertThat(send).isCompleted();
            assertSame(next(pair.atServer.messages), bytes(size, 1));
        }
    }

    @Test
    void connectSucceedsThoughTheServerGreetsAndLeaves() throws Exception {
        try (Transport transport = Transport.inProcess()) {
            Listener listener = transport.listen(Peer.ANY_PORT, new Handler() {
                @Override
                public void onConnected(Endpoint endpoint) {
                    endpoint.send(bytes(100, 1)).join();
                    CompletableFuture<Void> _ = endpoint.shutdown();
                }

                @Override
                public void onMessage(Endpoint endpoint, Message message) {}
            });
            List<Peer> clients = Stream.generate(Peer::new).limit(500).toList();
            clients.stream()
                    .map(client -> transport.connect(listener.address(), client, WAIT))
                    .toList()
                    .forEach(CompletableFuture::join);

            for (Peer client : clients) {
                assertThat(next(client.ends).reason()).isEqualTo(Reason.PEER_CLOSED);
                assertThat(client.messages).containsExactly(bytes(100, 1));
            }
        }
    }

    @Test
    void refusedClientCostsNoMemory() throws Exception {
        Peer heard = new Peer();
        BlockingQueue<InetSocketAddress> asked = new LinkedBlockingQueue<>();
        try (Transport client = Transport.inProcess();
                Transport server = Transport.inProcess()) {
            Listener listener = server.listen(Peer.ANY_PORT, new Handler() {
                @Override
                public boolean accepts(InetSocketAddress address) {
                    return !asked.add(address);
                }

                @Override
                public void onMessage(Endpoint endpoint, Message message) {}
            });

            assertThatThrownBy(client.connect(listener.address(), heard, WAIT)::join)
                    .hasMessageContaining("does not accept this client");
            assertThat(next(asked).getAddress()).isEqualTo(Peer.ANY_PORT.getAddress());
            assertThat(server.pinnedBytes()).isZero();
            assertThat(heard.connected).isEmpty();
        }
    }
}
