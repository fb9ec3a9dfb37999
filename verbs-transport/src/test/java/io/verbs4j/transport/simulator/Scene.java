package io.verbs4j.transport.simulator;

import static io.verbs4j.Access.REMOTE_READ;
import static io.verbs4j.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Grant;
import io.verbs4j.transport.Handler;
import io.verbs4j.transport.Message;
import io.verbs4j.transport.TransportException;
import io.verbs4j.transport.TransportOptions;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A client and a server with default options and chosen cards, for tests that stage one fault and watch the simulated clock. */
final class Scene implements AutoCloseable {
    private static final int LENGTH = 60_000;

    /** ConnectX gives up on a dead path after this long. */
    private static final long RETRY_TIME = 3100 * World.MILLISECOND;

    final World world;
    final SimulatedNetwork network;
    final Machine client;
    final Machine server;
    final List<String> news = new ArrayList<>();
    final List<TransportException> ends = new ArrayList<>();
    Endpoint endpoint;
    Endpoint atServer;

    private final List<byte[]> arrived = new ArrayList<>();
    private Machine.Lent local;
    private Machine.Lent home;
    private Grant grant;

    Scene(long seed, boolean isFlat, List<Card> ofClient, List<Card> ofServer) {
        world = new World(seed);
        Fabric fabric = new Fabric(world, 1, isFlat, RETRY_TIME);
        network = new SimulatedNetwork(world);
        client = new Machine(world, fabric, network, ofClient, TransportOptions.defaults());
        server = new Machine(world, fabric, network, ofServer, TransportOptions.defaults());
        client.longestSlowWork = World.MILLISECOND;
        server.longestSlowWork = World.MILLISECOND;
    }

    static List<Card> planes(int... planes) {
        return IntStream.of(planes).mapToObj(Card::plain).toList();
    }

    Scene connect() throws IOException {
        if (endpoint == null) {
            server.transport.listen(SimulatedNetwork.SERVER, new Recorder(true));
        }
        atServer = null;
        endpoint = client.transport
                .connect(SimulatedNetwork.SERVER, new Recorder(false), Duration.ofSeconds(30))
                .join();
        world.runUntil(() -> atServer != null, World.SECOND);
        return this;
    }

    /** Makes the one grant that all later exchanges use, whatever becomes of the rails. */
    Scene share(boolean onGpu) {
        local = client.newBuffer(LENGTH, onGpu);
        home = server.newBuffer(LENGTH, onGpu);
        grant = atServer.grant(home.buffer(), 0, LENGTH, REMOTE_READ, REMOTE_WRITE)
                .join();
        return this;
    }

    void revoke() {
        grant.close();
    }

    /** Starts a write and two messages. The result waits for them, checks their bytes, and returns how long they took. */
    LongSupplier startExchange() {
        byte[] bytes = world.bytes(LENGTH);
        local.buffer().copyFrom(0, MemorySegment.ofArray(bytes));
        long start = world.now;
        CompletableFuture<Void> write = endpoint.write(local.buffer(), grant.remote());
        CompletableFuture<Void> pulled = endpoint.send(local.buffer(), 0, LENGTH);
        CompletableFuture<Void> copied = endpoint.send(Arrays.copyOf(bytes, 100));
        return () -> {
            List.of(write, pulled, copied).forEach(CompletableFuture::join);
            world.runUntil(() -> arrived.size() == 2, Long.MAX_VALUE);
            assertThat(arrived).containsExactly(bytes, Arrays.copyOf(bytes, 100));
            assertThat(home.memory().fetch(0, LENGTH)).isEqualTo(bytes);
            arrived.clear();
            return world.now - start;
        };
    }

    long exchange() {
        return startExchange().getAsLong();
    }

    void awaitRails(int count, long within) {
        world.runUntil(
                () -> endpoint.rails().size() == count && atServer.rails().size() == count, within);
        assertThat(List.of(endpoint.rails(), atServer.rails())).allMatch(rails -> rails.size() == count);
    }

    SimulatedNic nicOf(Machine machine, int number) {
        return machine.provider.nics.get(number);
    }

    /** Returns the ports, of both hosts, that have asked for a transfer's bytes since the last call. */
    List<Integer> takeBusyPorts() {
        List<SimulatedNic> all = Stream.of(client, server)
                .flatMap(machine -> machine.provider.nics.stream())
                .toList();
        List<Integer> busy = all.stream()
                .filter(nic -> nic.transferred > 0)
                .map(nic -> nic.number)
                .distinct()
                .toList();
        all.forEach(nic -> nic.transferred = 0);
        return busy;
    }

    @Override
    public void close() {
        client.provider.close();
        server.provider.close();
    }

    private final class Recorder implements Handler {
        private final boolean isServer;

        Recorder(boolean isServer) {
            this.isServer = isServer;
        }

        @Override
        public void onConnected(Endpoint opened) {
            atServer = isServer ? opened : atServer;
        }

        @Override
        public void onMessage(Endpoint from, Message message) {
            arrived.add(message.toByteArray());
        }

        @Override
        public void onRailLost(Endpoint from, String port, String cause) {
            if (!isServer) {
                news.add("lost " + port);
            }
        }

        @Override
        public void onRailAdded(Endpoint from, String port) {
            if (!isServer) {
                news.add("added " + port);
            }
        }

        @Override
        public void onDisconnected(Endpoint from, TransportException cause) {
            ends.add(cause);
        }
    }
}
