package io.verbs4j.perf;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.Device;
import io.verbs4j.testing.Output;
import io.verbs4j.testing.PacketLoss;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.SoftRoce;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the tools do on real RDMA beyond following each schedule. */
@Rdma.Required
class SoftRoceToolsTest {
    private static Pair ours(String server, String client) {
        return Pair.run(Runner.inProcess(), server, Runner.inProcess(), client);
    }

    @Test
    void jarRunsThreadsAgainstACServer() {
        Pair pair = Pair.run(
                        Runner.perftest(Map.of()),
                        "ib-send-bw -q 3 -n 20 -d " + Rdma.device(),
                        Runner.jar(Map.of(), Project.java(), "-XX:TieredStopAtLevel=1"),
                        "ib-send-bw -q 3 -n 20 --threads 2 " + Rdma.address())
                .requireSuccess();
        assertThat(List.of(
                        pair.client().rows().getFirst()[1], pair.server().rows().getFirst()[1]))
                .containsOnly(60.0);
    }

    @Test
    void largerMessagesThanAnOldServerExpectsAreNamedAsALikelyMismatch() {
        Pair pair = Pair.run(
                Runner.perftest(Map.of()),
                "ib-write-bw -s 4096",
                Runner.inProcess(),
                "ib-write-bw -s 65536 " + Pair.LOOPBACK);

        assertThat(pair.client().status()).isOne();
        assertThat(pair.client().err()).contains("REMOTE_ACCESS_ERROR", "the same -s");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ib-write-bw -s 512", "ib-write-bw -s 512 -R", "ib-send-lat -z"})
    void killedCServerEndsTheRun(String tool) throws InterruptedException {
        int port = Pair.freePort();
        try (Runner.Running server = Pair.serve(Runner.perftest(Map.of()), tool + " -D 600", port);
                Runner.Running client = Runner.inProcess().start(tool + " -D 600 -p " + port + " " + Rdma.address())) {
            Pair.await(() -> client.outSoFar().contains("#bytes"));
            Thread.sleep(1000);
            server.close();

            assertThat(client.finish().status()).isOne();
            assertThat(client.finish().err()).contains("before the test ended");
        }
    }

    @Test
    @Tag(SoftRoce.GUEST)
    void ourToolsTestTheRailThatWasDialledAndWarnThatACPeerWillNot() {
        String command = "ib-write-bw -n 5 -s 64";
        Pair ours = ours(command, command + " " + Rdma.peerAddress()).requireSuccess();
        Pair mixed = Pair.run(
                        Runner.inProcess(), command, Runner.perftest(Map.of()), command + " " + Rdma.peerAddress())
                .requireSuccess();

        assertThat(List.of(ours.server().out(), ours.client().out()))
                .allMatch(out -> out.contains(": " + Rdma.peerDevice()));
        assertThat(mixed.server().out()).contains(": " + Rdma.device());
        assertThat(mixed.server().err()).contains("is on " + Rdma.peerDevice(), "would not follow");
    }

    @Tag(SoftRoce.GUEST)
    @ParameterizedTest
    @CsvSource({"'', fd00:18::1", "-R, [fd00:18::1]", "--ipv6, 198.18.0.1"})
    void ipv6AddressesAndGids(String flag, String host) {
        String command = "ib-read-bw -n 5 -s 64 --data_validation " + flag;
        Pair pair = ours(command, command + " " + host).requireSuccess();

        try (Device device = Device.open(Rdma.device())) {
            int index = device.port(1)
                    .preferredGid(InetAddress.ofLiteral("fd00:18::1"))
                    .orElseThrow()
                    .index();
            assertThat(pair.client().out()).contains("GID index       : " + index + "\n");
        }
    }

    @Test
    @Tag(SoftRoce.GUEST)
    void lostDatagramsAreCountedAndEndTheRun() {
        try (PacketLoss _ = new PacketLoss()) {
            Pair pair =
                    Pairing.JAVA_TO_JAVA.run("ib-send-bw -c UD -s 64 -n 1000").requireSuccess();
            long received = (long) pair.server().rows().getFirst()[1];
            assertThat(received).isBetween(900L, 999L);
            assertThat(pair.server().err()).contains((1000 - received) + " of the peer's messages");
        }
    }

    @Test
    @Tag(SoftRoce.GUEST)
    void everyKindOfMemoryCarriesItsBytes() throws IOException {
        SoftRoce.inGuest("sysctl vm.nr_hugepages=4; truncate -s 1M /run/mapped");
        String command = "ib-write-bw -n 5 -q 2 --data_validation ";
        ours(command + "--mmap=/run/mapped", command + "--use_hugepages --mr_per_qp " + Pair.LOOPBACK)
                .requireSuccess();
        assertThat(Arrays.copyOf(Files.readAllBytes(Path.of("/run/mapped")), 64))
                .isNotEqualTo(new byte[64]);

        Pair unsupported = ours(command, command + "--odp " + Pair.LOOPBACK);
        assertThat(List.of(unsupported.client().err(), unsupported.server().err()))
                .allMatch(err -> err.contains("no on-demand paging"));
    }

    @Test
    @Tag(SoftRoce.GUEST)
    void validationCatchesBytesThatAreWrong() throws Exception {
        SoftRoce.inGuest("truncate -s 1M /run/tampered");
        String command = "ib-write-bw -s 512 -D 2 --data_validation ";
        // The client's source is a file, so we can spoil it once the tool has filled it.
        FutureTask<Pair> run = new FutureTask<>(() -> ours(command, command + "--mmap=/run/tampered " + Pair.LOOPBACK));
        Thread.startVirtualThread(run);
        try (FileChannel file = FileChannel.open(Path.of("/run/tampered"), StandardOpenOption.WRITE)) {
            while (!run.isDone()) {
                file.write(ByteBuffer.allocate(16), 100);
                Thread.sleep(50);
            }
        }
        assertThat(List.of(run.get().server(), run.get().client())).allSatisfy(side -> {
            assertThat(side.status()).isOne();
            assertThat(side.err()).contains("of the bytes are wrong");
        });
    }

    @Test
    void serverKeepsServingThroughRdmaCm() {
        int port = Pair.freePort();
        try (Runner.Running _ = Pair.serve(Runner.inProcess(), "ib-write-bw -R --keep-serving", port)) {
            for (String client : List.of("ib-read-bw -R -q 2 -s 64", "ib-send-lat -z")) {
                Output output =
                        Runner.inProcess().run(client + " -n 20 --data_validation -p " + port + " " + Rdma.address());
                assertThat(output.requireSuccess().rows()).hasSize(1);
            }
        }
    }

    @Test
    void lnstReadsOneNumber() {
        String command =
                "ib-send-bw --output bandwidth --rdma_cm --ib-dev %s --size 512 --source_ip %s --duration 2 --mtu 1024 --perform_warm_up";
        Pair pair = ours(
                        command.formatted(Rdma.device(), Rdma.address()),
                        command.formatted(Rdma.peerDevice(), Rdma.peerAddress()) + " " + Rdma.address())
                .requireSuccess();
        assertThat(List.of(pair.client().out(), pair.server().out()))
                .allSatisfy(out -> assertThat(Double.parseDouble(out)).isPositive());
    }

    @Test
    void spiderpoolConnectsThroughRdmaCm() {
        Pair pair = Pairing.JAVA_TO_JAVA
                .run(
                        "ib-write-bw -x 1 --disable_pcie_relaxed --duration 1 --size=512 --report_gbits -F -q 4 --rdma_cm --tos 96")
                .requireSuccess();
        assertThat(DriversTest.lineBelow("BW average", pair.client())[4]).isPositive();
        assertThat(pair.client().out()).contains("TOS    : 96", "rdma_cm QPs\t : ON", "PCIe relax order: OFF");
    }
}
