package io.verbs4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.Device;
import io.verbs4j.cm.CmOptions;
import io.verbs4j.cm.ConnectionException;
import io.verbs4j.cm.ConnectionManager;
import io.verbs4j.cm.OutgoingConnection;
import io.verbs4j.testing.CmListeners;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.Rdma;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each example against itself, and against rdma-core's program in both roles. */
@Rdma.Required
class ExamplesTest {
    private static final AtomicInteger PORTS = new AtomicInteger(21_000);

    /** Older versions of C rping can close their event channel under their own thread, and then fail after a whole run. */
    private static final String RPING_EXIT_RACE = "DISCONNECT EVENT...\nrdma_get_cm_event: Bad file descriptor\n";

    private final int port = PORTS.incrementAndGet();

    /** Starts the Java program in this JVM, or else the C one, and gives what it prints. */
    private static Future<String> start(boolean java, CommandLine.Program program, String c, String line) {
        FutureTask<String> task = new FutureTask<>(() -> {
            if (!java) {
                Output ended = Program.run(Map.of(), (c + " " + line).split(" "));
                return (ended.err().endsWith(RPING_EXIT_RACE) ? ended : ended.requireSuccess()).out();
            }
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            program.run(line.split(" "), new PrintStream(out, true, UTF_8));
            return out.toString(UTF_8);
        });
        Thread.ofPlatform().daemon().start(task);
        return task;
    }

    private static void awaitListener(Future<String> server, BooleanSupplier listens) throws Exception {
        while (!listens.getAsBoolean()) {
            assertThat(server.isDone() ? server.get() : "waiting").isEqualTo("waiting");
            Thread.sleep(100);
        }
    }

    private void awaitCmListener(Future<String> server) throws Exception {
        awaitListener(server, () -> CmListeners.include(port));
    }

    private static String deviceAndGid(String name) {
        try (Device device = Device.open(name)) {
            return "-d " + name + " -g "
                    + device.port(1).preferredGid().orElseThrow().index();
        }
    }

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true"})
    void pingPong(boolean javaServer, boolean javaClient) throws Exception {
        String shared = " -p " + port + " -s 3000 -n 20";
        Future<String> server =
                start(javaServer, RcPingPong::run, "ibv_rc_pingpong", deviceAndGid(Rdma.peerDevice()) + shared);
        awaitListener(server, () -> Program.run(Map.of(), "ss", "-ltn").out().contains(":" + port));
        Future<String> client = start(
                javaClient, RcPingPong::run, "ibv_rc_pingpong", deviceAndGid(Rdma.device()) + shared + " 127.0.0.1");

        assertThat(List.of(client.get(), server.get()))
                .allSatisfy(out -> assertThat(out).contains("120000 bytes in", "20 iters in"));
    }

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true"})
    @Tag(Rdma.CM)
    void rping(boolean javaServer, boolean javaClient) throws Exception {
        String shared = " -a " + Rdma.address() + " -p " + port + " -C 10 -S 5000 -Vv";
        Future<String> server = start(javaServer, RPing::run, "rping", "-s" + shared);
        awaitCmListener(server);
        Future<String> client = start(javaClient, RPing::run, "rping", "-c" + shared);

        assertThat(List.of(client.get(), server.get()))
                .allSatisfy(out -> assertThat(out).contains("ping data: rdma-ping-9: "));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1_400_001})
    @Tag(Rdma.CM)
    void fileReachesSeveralClients(int length, @TempDir Path work) throws Exception {
        byte[] data = new byte[length];
        new Random(1).nextBytes(data);
        Future<String> server =
                start(true, FileServer::run, "", "-p " + port + " -n 3 " + Files.write(work.resolve("original"), data));
        awaitCmListener(server);
        List<Future<String>> clients = IntStream.range(0, 3)
                .mapToObj(index -> start(
                        true,
                        FileClient::run,
                        "",
                        "-p " + port + " " + Rdma.address() + " " + work.resolve("copy" + index)))
                .toList();

        for (int index = 0; index < 3; index++) {
            assertThat(clients.get(index).get()).matches("\\p{XDigit}{64} .*\n");
            assertThat(work.resolve("copy" + index)).hasBinaryContent(data);
        }
        assertThat(server.get().lines().filter(line -> line.endsWith("disconnected")))
                .hasSize(3);
    }

    @Test
    @Tag(Rdma.CM)
    void changedFileFailsItsHashAndReplacesNothing(@TempDir Path work) throws Exception {
        Path original = Files.writeString(work.resolve("original"), "first");
        Path copy = Files.writeString(work.resolve("copy"), "precious");
        Future<String> server = start(true, FileServer::run, "", "-p " + port + " -n 1 " + original);
        awaitCmListener(server);
        Files.writeString(original, "later");

        assertThatThrownBy(start(true, FileClient::run, "", "-p " + port + " " + Rdma.address() + " " + copy)::get)
                .hasMessageContaining("hash is wrong");
        server.get();
        assertThat(copy).hasContent("precious");
        assertThat(work.toFile().list()).hasSize(2);
    }

    /** Sends a request and withdraws it while the server's process is stopped, so that the server finds it stale. */
    private String serveAfterAClientThatLeft(Class<?> server, String line, Callable<String> client) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                Project.java(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                Project.file("examples/target/examples.jar").toString(),
                server.getName()));
        command.addAll(List.of(line.split(" ")));
        try (Program program = new Program(command, Map.of());
                ConnectionManager manager = ConnectionManager.open()) {
            while (program.isAlive() && !CmListeners.include(port)) {
                Thread.sleep(100);
            }
            program.signal("STOP");
            InetSocketAddress address = new InetSocketAddress(Rdma.address(), port);
            FutureTask<OutgoingConnection> resolving =
                    new FutureTask<>(() -> manager.resolve(address, CmOptions.defaults(), Messenger.PATIENCE));
            Thread resolver = Thread.ofPlatform().daemon().start(resolving);
            while (!resolver.join(Duration.ofSeconds(2))) {
                // The server may have been stopped while it held one of the mlx5 rig's locks.
                program.signal("CONT");
                program.signal("STOP");
            }
            try (OutgoingConnection impatient = resolving.get()) {
                assertThatThrownBy(() -> impatient.connect(new byte[0], Duration.ofMillis(200)))
                        .isInstanceOf(ConnectionException.TimedOut.class);
            }
            // The answer to this shows that the withdrawal has arrived too.
            assertThatThrownBy(() ->
                            manager.connect(new InetSocketAddress(Rdma.address(), port + 1000), Messenger.PATIENCE))
                    .isInstanceOf(ConnectionException.Rejected.class);
            program.signal("CONT");
            client.call();
            return program.finish().requireSuccess().out();
        }
    }

    @Test
    @Tag(Rdma.CM)
    void rpingServerOutlivesAClientThatLeft() throws Exception {
        String shared = " -a " + Rdma.address() + " -p " + port + " -C 3";
        assertThat(serveAfterAClientThatLeft(
                        RPing.class,
                        "-s" + shared,
                        () -> start(true, RPing::run, "", "-c" + shared).get()))
                .contains("3 pings");
    }

    @Test
    @Tag(Rdma.CM)
    void fileServerDoesNotCountAClientThatLeft(@TempDir Path work) throws Exception {
        Path original = Files.writeString(work.resolve("original"), "contents");
        Path copy = work.resolve("copy");
        String out = serveAfterAClientThatLeft(
                FileServer.class,
                "-p " + port + " -n 1 " + original,
                () -> start(true, FileClient::run, "", "-p " + port + " " + Rdma.address() + " " + copy)
                        .get());

        assertThat(out).endsWith("disconnected\n");
        assertThat(copy).hasContent("contents");
    }
}
