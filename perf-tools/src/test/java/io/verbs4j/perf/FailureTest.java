package io.verbs4j.perf;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.perf.Runner.Running;
import io.verbs4j.perf.connect.Dialer;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each failure ends with exit 1 and one message that gives the cause and the cure. */
class FailureTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "''                          | ''      | RDMA device                | scripts/demo",
                "name=a                      | -d b    | no RDMA device named 'b'   | Choose one of: a",
                "name=a,state=down;name=b    | -d a    | a port 1 is down           | Active ports, for -d and -i: b port 1",
                "name=a,state=down           | ''      | a port 1 is down           | cable",
                "name=a,state=init,lid=0     | ''      | no subnet manager          | opensm",
                "name=a,unopenable           | ''      | visible but not usable     | /dev/infiniband/uverbs0",
                "name=a                      | -i 2    | a has no port 2            | a port 1",
                "name=a,gid=0/ib/fe80::1/0   | -x 3    | no GID at index 3          | GID index 0",
                "name=a,max_message=1048576  | -a      | at most 1048576 bytes      | smaller -s",
                "name=a                      | --pin_cores=8191 | names core 8191   | may use only",
                "name=a                      | --numa_node=1000 | NUMA node 1000    | The nodes are",
            })
    void unusableSetUpFailsBeforeWaitingForAClient(String devices, String flags, String cause, String cure) {
        standIn.set("DEVICES", devices);
        Output output = Runner.inProcess().run("ib-write-bw -p " + Pair.freePort() + " " + flags);

        assertFailure(output, cause, cure);
        assertThat(output.out()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"ib-write-bw", "ib-write-bw -q 2 --threads 2", "ib-read-lat"})
    void failedCompletion(String command) {
        standIn.set("STATUS", 12).set("STATUS_AFTER", 500);
        Pair pair = Pair.run(Runner.inProcess(), command, Runner.inProcess(), command + " localhost");

        assertFailure(pair.client(), "RETRY_EXCEEDED", "UDP port 4791");
        assertFailure(pair.server(), "closed the connection", "Its own output");
        assertThat(pair.client().rows()).isEmpty();
    }

    @Test
    void memoryThatCannotBePinned() {
        standIn.set("FAIL", "ibv_reg_mr:12");
        Pair pair = Pair.run(Runner.inProcess(), "ib-read-bw -q 30", Runner.inProcess(), "ib-read-bw -q 30 localhost");

        assertFailure(pair.client(), 30 * 65536 + " bytes", "locked-memory limit");
    }

    @ParameterizedTest
    @CsvSource({"1, 2", "2, 1", "2, 3", "3, 2"})
    void differentQueuePairCounts(int atServer, int atClient) {
        Pair pair = Pair.run(
                Runner.inProcess(),
                "ib-write-bw -q " + atServer,
                Runner.inProcess(),
                "ib-write-bw localhost -q " + atClient);

        assertFailure(pair.client(), "-q", "Both sides need");
        assertFailure(pair.server(), "-q", "Both sides need");
    }

    @ParameterizedTest
    @CsvSource({"ib-write-bw", "ib-write-lat"})
    void peerKilledDuringTheRun(String tool) throws InterruptedException {
        standIn.set("LAST_BYTE", 1).set("DEVICES", "name=a,vendor=0xffffff");
        int port = Pair.freePort();
        try (Running server = Pair.serve(Runner.perftest(standIn.environment()), tool + " -D 600", port);
                Running client = Runner.inProcess().start(tool + " -D 600 localhost -p " + port)) {
            Pair.await(() -> standIn.calls("rts").stream().anyMatch(call -> call.number("loopback") == 1));
            Thread.sleep(1500);
            server.close();

            assertFailure(client.finish(), "before the test ended", "killed");
        }
    }

    @Test
    void portInUse() throws IOException {
        try (ServerSocket taken = new ServerSocket(0)) {
            assertFailure(
                    Runner.inProcess().run("ib-write-bw -p " + taken.getLocalPort()), "Cannot listen", "another -p");
        }
    }

    @Test
    void noServer() {
        assertThatThrownBy(() -> Dialer.dial(Pair.LOOPBACK, Pair.freePort(), Duration.ofMillis(200)))
                .hasMessageContainingAll("refused", "Start the server");
    }

    @Test
    void clientMayStartFirst() throws InterruptedException {
        int port = Pair.freePort();
        try (Running client = Runner.inProcess().start("ib-read-lat localhost -p " + port)) {
            Thread.sleep(500);
            Runner.inProcess().run("ib-read-lat -p " + port).requireSuccess();

            assertThat(client.finish().requireSuccess().rows()).hasSize(1);
        }
    }

    @Test
    void serverOutlivesProbes() throws IOException {
        int port = Pair.freePort();
        try (Running server = Pair.serve(Runner.inProcess(), "ib-read-lat", port)) {
            new Socket(InetAddress.getLoopbackAddress(), port).close();
            try (Socket probe = new Socket(InetAddress.getLoopbackAddress(), port)) {
                probe.getOutputStream().write("GET /healthz HTTP/1.1\r\n\r\n".getBytes(US_ASCII));
            }
            Runner.inProcess().run("ib-read-lat localhost -p " + port).requireSuccess();

            assertThat(server.finish().requireSuccess().err().lines())
                    .filteredOn(line -> line.contains("Dropped"))
                    .hasSize(2);
        }
    }

    private static void assertFailure(Output output, String cause, String cure) {
        assertThat(output.status()).as(output.toString()).isOne();
        assertThat(output.err().lines())
                .filteredOn(line -> line.contains(": error: "))
                .singleElement()
                .asString()
                .contains(cause, cure);
        assertThat(output.err()).doesNotContain("Exception");
    }
}
