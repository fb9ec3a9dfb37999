package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.verbs4j.internal.NativeLibrary;
import io.verbs4j.internal.Outcome;
import io.verbs4j.internal.Returns;
import io.verbs4j.internal.Symbol;
import io.verbs4j.testing.Footprint;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the stand-in shows of the two-sided verbs: refusals, partial posts, and failures during set-up. */
class FeaturesTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "RcQueuePair; read(0, local, 0, 8, remote, 0, flags); true",
                "UcQueuePair; write(0, local, 0, 8, remote, 0, flags); true",
                "UcQueuePair; read(0, local, 0, 8, remote, 0, flags); false",
                "UcQueuePair; newSendBatch(1).fetchAndAdd(0, local, 0, remote, 0, 1); false",
                "UdQueuePair; write(0, local, 0, 8, remote, 0, flags); false",
                "UdQueuePair; newSendBatch(1).send(0, local, 0, 8); false"
            })
    void onlyLegalOpcodesCompile(String type, String call, boolean legal, @TempDir Path work) throws IOException {
        Path source = Files.writeString(
                work.resolve("Use.java"),
                "import io.verbs4j.*; class Use { void use(%s pair, MemoryRegion local, RemoteRegion remote, SendFlags flags) { pair.%s; } }"
                        .formatted(type, call));
        String library = Project.file("verbs-core/target/classes").toString();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, OutputStream.nullOutputStream(), "-proc:none", "-cp", library, source.toString());
        assertThat(status == 0).isEqualTo(legal);
    }

    @Test
    void featuresThatTheDeviceLacksAreUnsupported() {
        standIn.set("DEVICES", "name=plain,basic");
        try (Side side = Side.connectedToItself()) {
            RemoteRegion remote = side.region.remoteView();
            assertThat(List.<Runnable>of(
                            side.domain::createWindow,
                            () -> side.domain.createSharedReceiveQueue(1, 1),
                            () -> side.domain.allocate(1, Access.ON_DEMAND),
                            () -> side.domain.registerDmaBuf(3, 0, 1),
                            () -> side.batch.fetchAndAdd(0, side.region, 0, remote, 0, 1),
                            () -> side.queuePair.compareAndSwap(0, side.region, 0, remote, 0, 1, 2, SendFlags.NONE)))
                    .allSatisfy(use -> assertThatExceptionOfType(UnsupportedVerbException.class)
                            .isThrownBy(use::run));
        }
    }

    @Test
    void functionThatAnOlderLibraryLacksIsUnsupported() {
        Outcome absent = new Symbol(NativeLibrary.VERBS, "ibv_of_the_future", 0, Returns.STATUS).call();
        assertThat(Failures.of(absent, ""))
                .isInstanceOf(UnsupportedVerbException.class)
                .hasMessageContaining("too old");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ibv_create_comp_channel",
                "watch",
                "ibv_create_cq",
                "ibv_req_notify_cq",
                "ibv_create_srq",
                "ibv_alloc_mw",
                "ibv_reg_dmabuf_mr",
                "ibv_create_qp",
                "init",
                "rtr",
                "rts",
                "ibv_create_ah"
            })
    void failedStepLeavesNothingOfItsOwn(String step) throws IOException {
        try (Side side = Side.create()) {
            side.device.createCompletionChannel().close(); // starts the events thread, which stays
            long objects = standIn.liveObjects();
            long descriptors = Footprint.openDescriptors();
            standIn.set("FAIL", step + ":22");

            assertThatExceptionOfType(VerbsException.class).isThrownBy(() -> {
                try (CompletionChannel channel = side.device.createCompletionChannel();
                        CompletionQueue queue = channel.createCompletionQueue(8);
                        SharedReceiveQueue shared = side.domain.createSharedReceiveQueue(8, 1);
                        MemoryWindow _ = side.domain.createWindow();
                        MemoryRegion _ = side.domain.registerDmaBuf(3, 0, 8);
                        UdQueuePair pair = side.domain.createUdQueuePair(
                                side.options().completions(queue).sharedReceives(shared))) {
                    pair.createAddressHandle(pair.localAddress());
                }
            });
            assertThat(standIn.liveObjects()).isEqualTo(objects);
            assertThat(Footprint.openDescriptors()).isEqualTo(descriptors);
        }
    }

    @Test
    void receivesThatDoNotFitStayPending() {
        try (Side side = Side.connectedToItself()) {
            ReceiveBatch receives = side.queuePair.newReceiveBatch(8);
            for (int id = 0; id < 8; id++) {
                receives.receive(id, side.region, 0, 8);
            }
            side.queuePair.receive(-2, side.region, 0, 8);
            side.queuePair.receive(-1, side.region, 0, 8);
            assertThat(List.of(receives.post(), receives.pending())).containsExactly(6, 2);
            assertThat(side.queuePair.receive(9, side.region, 0, 8)).isFalse();

            side.queuePair.send(0, side.region, 0, 8, SendFlags.NONE);
            side.queue.poll(side.done);
            assertThat(List.of(receives.post(), receives.pending())).containsExactly(1, 1);
        }
    }

    @Test
    void receiveNamesTheKeyThatItsSenderInvalidated() throws InterruptedException {
        try (Side side = Side.connectedToItself()) {
            side.queuePair.receive(1, side.region, 0, 8);
            side.batch.sendWithInvalidate(2, side.region, 0, 8, new RemoteRegion(0, 0, 0x01020304));

            assertThat(side.postAndAwait().invalidatedKey()).hasValue(0x01020304);
            assertThatIllegalStateException().isThrownBy(side.done::immediate);
        }
    }

    @Test
    void malformedRequestsThrowBeforeTheDeviceSeesThem() {
        try (Side side = Side.connectedToItself()) {
            MemoryRegion local = side.region;
            RemoteRegion small = new RemoteRegion(4096, 16, 1);
            UdQueuePair datagrams = side.domain.createUdQueuePair(side.options());
            AddressHandle handle = datagrams.createAddressHandle(datagrams.localAddress());

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.batch.fetchAndAdd(0, local, 0, small, 4, 1))
                    .withMessageContaining("multiple of 8");
            assertThatIllegalStateException()
                    .isThrownBy(() ->
                            side.batch.fetchAndAdd(0, local, 0, small, 8, 1).and(local, 0, 8));
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> side.batch.write(0, local, 0, 8, small, 4).and(local, 0, 5));
            assertThatIllegalStateException()
                    .isThrownBy(() -> side.batch
                            .send(0, local, 0, 1)
                            .and(local, 0, 1)
                            .and(local, 0, 1)
                            .and(local, 0, 1));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.batch.send(0, local, 0, 60).inline().and(local, 0, 5));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> datagrams.send(0, local, 0, 4097, handle, SendFlags.NONE));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.queuePair.bind(0, side.domain.createWindow(), local, 0, 8, SendFlags.NONE))
                    .withMessageContaining("WINDOW_BIND");
            handle.close();
            assertThatIllegalStateException()
                    .isThrownBy(() -> datagrams.send(0, local, 0, 8, handle, SendFlags.NONE))
                    .withMessageContaining("closed address handle");
        }
        assertThat(standIn.calls("destroy_qp")).allMatch(call -> call.number("requests") == 0);
    }

    @Test
    void pathOptionsReachTheDevice() {
        try (Side side = new Side(
                Device.openFirst(),
                options -> options.gidIndex(0)
                        .serviceLevel(3)
                        .trafficClass(200)
                        .flowLabel(77)
                        .partitionKeyIndex(2))) {
            side.queuePair.connect(side.queuePair.localAddress());
        }
        assertThat(standIn.calls("rtr").getFirst().fields())
                .containsAllEntriesOf(Map.of("sl", "3", "tclass", "200", "flow", "77"));
        assertThat(standIn.calls("init").getFirst().number("pkey")).isEqualTo(2);
    }

    @Test
    void coreLoadsNoLibrdmacm() throws IOException {
        Side.connectedToItself().close();
        assertThat(Files.readString(Path.of("/proc/self/maps")))
                .contains("libibverbs")
                .doesNotContain("librdmacm");
    }
}
