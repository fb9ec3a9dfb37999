package io.verbs4j.perf;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.perf.Runner.Running;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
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
        assertFailure(pair.server(), "failed: A request", "UDP port 4791");
        assertThat(pair.client().rows()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"1, 2", "2, 1", "2, 3", "3, 2"})
    void differentQueuePairCountsWithAnOldCPeer(int atServer, int atClient) {
        Runner c = Runner.perftest(standIn.environment());
        String server = "ib-read-bw -q " + atServer;
        String client = "ib-read-bw 127.0.0.1 -q " + atClient;

        assertFailure(Pair.run(c, server, Runner.inProcess(), client).client(), "-q", "Both sides need");
        assertFailure(Pair.run(Runner.inProcess(), server, c, client).server(), "-q", "Both sides need");
    }

    @Test
    void datagramLargerThanTheMtu() {
        assertFailure(
                Runner.inProcess().run("ib-send-bw -c UD -s 8K -p " + Pair.freePort()), "4096 bytes", "smaller -s");
    }

    @Test
    void portInUse() throws IOException {
        try (ServerSocket taken = new ServerSocket(0)) {
            assertFailure(
                    Runner.inProcess().run("ib-write-bw -p " + taken.getLocalPort()), "Cannot listen", "another -p");
        }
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
            // The client's patience is shorter than the ten seconds that the idle connection is given.
            try (Socket _ = new Socket(InetAddress.getLoopbackAddress(), port)) {
                Runner.inProcess()
                        .run("ib-read-lat --timeout 5 localhost -p " + port)
                        .requireSuccess();
            }

            assertThat(server.finish().requireSuccess().err().lines())
                    .filteredOn(line -> line.contains("Dropped"))
                    .hasSize(2);
        }
    }

    static void assertFailure(Output output, String cause, String cure) {
        assertThat(output.status()).as(output.toString()).isOne();
        assertThat(output.err().lines())
                .filteredOn(line -> line.contains(": error: "))
                .singleElement()
                .asString()
                .contains(cause, cure);
        assertThat(output.err()).doesNotContain("Exception");
    }
}
