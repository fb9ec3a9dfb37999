package io.verbs4j.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.verbs4j.netty.RdmaIoHandler;
import io.verbs4j.testing.Leaks;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.Rdma;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The examples of the transport and of Netty. */
@Rdma.Required
class GrpcAndBlockStoreTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final Transport serverSide = on(Rdma.device());
    private final Transport clientSide = on(Rdma.peerDevice());

    private static Transport on(String device) {
        return Transport.rdma(
                TransportOptions.defaults().devices(List.of(device)).peerTimeout(Duration.ofMinutes(1)));
    }

    @AfterEach
    void close() {
        clientSide.close();
        serverSide.close();
    }

    @Test
    void blockStoreKeepsTheLatestBytesOfEachBlock() throws Exception {
        BlockStore.Client client = new BlockStore.Client(
                clientSide, BlockStore.serve(serverSide, ANY_PORT, 2).address());
        byte[] full = new byte[1 << 20];
        new Random(1).nextBytes(full);
        client.put(0, full);
        for (byte version = 0; version < 12; version++) {
            client.put(1, new byte[] {version, 5});
        }

        assertThat(Arrays.mismatch(client.get(0), full)).isEqualTo(-1);
        assertThat(client.get(1)).containsExactly(11, 5);
        assertThatThrownBy(() -> client.put(2, full)).hasMessageContaining("no block 2");
    }

    @Test
    @Tag("slow")
    void grpcAnswersUnaryAndStreamingCalls() throws Exception {
        List<String> texts = IntStream.range(0, 20)
                .mapToObj(number -> (number + " ").repeat(number * 1000))
                .toList();
        try (Leaks _ = new Leaks()) {
            List<EventLoopGroup> groups = Stream.of(serverSide, clientSide)
                    .<EventLoopGroup>map(side -> new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory(side)))
                    .toList();
            Server server = GrpcEcho.serve(groups.getFirst(), ANY_PORT);
            ManagedChannel channel = GrpcEcho.connect(groups.getLast(), (InetSocketAddress)
                    server.getListenSockets().getFirst());

            assertThat(ClientCalls.blockingUnaryCall(channel, GrpcEcho.ECHO, CallOptions.DEFAULT, texts.getLast()))
                    .isEqualTo(texts.getLast());
            BlockingClientCall<String, String> stream =
                    ClientCalls.blockingBidiStreamingCall(channel, GrpcEcho.ECHO_EACH, CallOptions.DEFAULT);
            for (String text : texts) {
                stream.write(text);
                assertThat(stream.read()).isEqualTo(text);
            }
            stream.halfClose();
            assertThat(stream.read()).isNull();

            assertThat(channel.shutdown().awaitTermination(1, TimeUnit.MINUTES)).isTrue();
            assertThat(server.shutdown().awaitTermination(1, TimeUnit.MINUTES)).isTrue();
            groups.forEach(
                    group -> group.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly());
        }
    }

    @Test
    @Tag("slow")
    void readmesProgramRuns() throws IOException {
        String source = Files.readString(Project.file("examples/src/main/java/io/verbs4j/examples/Greeting.java"));
        String body = source.substring(source.indexOf("        try ("), source.lastIndexOf("    }\n}"));

        assertThat(Files.readString(Project.file("README.md"))).contains(body.indent(-8));
        assertThat(Program.runJava(Map.of(), Greeting.class).requireSuccess().out())
                .isEqualTo("HELLO\n");
    }
}
