package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.internal.ffi.ErrorConvention;
import io.verbs4j.internal.ffi.NativeLibrary;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.Symbol;
import io.verbs4j.testing.Footprint;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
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
        NativeResult absent = new Symbol(NativeLibrary.VERBS, "ibv_of_the_future", 0, ErrorConvention.STATUS).call();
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

    @Test
    void failedCompletionNamesItsCause() throws Exception {
        standIn.set("LOOPBACK_STATUS", 12);
        try (Side side = Side.connectedToItself()) {
            assertThatIllegalStateException().isThrownBy(side.done::requireSuccess);
            side.writeToSelf(5);
            side.writeToSelf(6);

            assertThatThrownBy(side.postAndAwait()::requireSuccess)
                    .hasMessageContainingAll("status 12", "0x81", "did not answer")
                    .isInstanceOfSatisfying(
                            FailedCompletionException.class,
                            failure -> assertThat(failure.id()).isEqualTo(5));
            assertThat(side.done.next()).isTrue();
            assertThat(side.done.status()).isEqualTo(CompletionStatus.FLUSHED);
        }
    }

    /** The stand-in makes a receive depth of 1 into 4, and is no device whose rounding the library knows. */
    @Test
    void completionQueueGrowsForQueuesThatAreMoreThanDoubled() {
        try (Side side = Side.create()) {
            CompletionQueue queue = side.device.createCompletionQueue(8);
            QpOptions options =
                    side.options().receiveCompletions(queue).receiveDepth(1).maxElements(1);
            int posted = 0;
            for (int count = 0; count < 8; count++) {
                RcQueuePair queuePair = side.domain.createRcQueuePair(options);
                queuePair.moveToInit();
                while (queuePair.receive(posted, side.region, 0, 8)) {
                    posted++;
                }
                queuePair.moveToError();
            }

            assertThat(queue.poll(queue.newBuffer(64))).isEqualTo(posted).isEqualTo(32);
            assertThat(queue.capacity()).isGreaterThanOrEqualTo(32);
        }
    }

    @Test
    void providerWithoutExtendedCreationStillKeepsToTheNamedOperations() {
        try (Side side = new Side(Device.openFirst(), options -> options.operations(Operation.WRITE))) {
            side.queuePair.connect(side.queuePair.localAddress());
            side.writeToSelf(1);

            assertThat(side.batch.post()).isOne();
            assertThatIllegalStateException().isThrownBy(() -> side.batch.send(2, side.region, 0, 8));
        }
    }

    @ParameterizedTest
    @CsvSource({"0,COMPLETION_QUEUE_FAILED", "3,PEER_ACCESS_DENIED", "8,DEVICE_FAILED", "10,PORT_DOWN", "99,OTHER"})
    void eventNamesItsSourceAndIsAcknowledged(int code, DeviceEvent.Type type) throws Exception {
        try (Side side = Side.create()) {
            FutureTask<Optional<DeviceEvent>> waiting =
                    new FutureTask<>(() -> side.device.awaitEvent(WaitingTest.FOR_EVER));
            WaitingTest.asleep(waiting);
            standIn.set("EVENT", code);
            side.queuePair.connect(side.queuePair.localAddress());

            DeviceEvent event = waiting.get().orElseThrow();
            assertThat(event.type()).isEqualTo(type);
            assertThat(event.completionQueue().orElse(null)).isSameAs(code == 0 ? side.queue : null);
            assertThat(event.queuePair().orElse(null)).isSameAs(code == 3 ? side.queuePair : null);
            assertThat(event.portNumber().orElse(0)).isEqualTo(code == 10 ? 1 : 0);
            assertThat(standIn.calls("ack_async_event")).hasSize(1);
        }
    }
}
