package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Footprint;
import io.verbs4j.testing.StandIn;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What one thread's slow call leaves others free to do, and what outsiders see of the library. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ControlPathTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    @TempDir
    Path work;

    @Test
    void slowRegistrationHoldsUpOnlyTheCloseOfItsParents() throws Exception {
        Path gate = Files.createFile(work.resolve("pinning"));
        standIn.set("PINNING", gate);
        try (Side side = Side.create();
                ExecutorService threads = Executors.newCachedThreadPool()) {
            List<Thread> pinning = new CopyOnWriteArrayList<>();
            List<Future<MemoryRegion>> slow = Stream.generate(() -> threads.submit(() -> {
                        pinning.add(Thread.currentThread());
                        return side.domain.allocate(2 << 20);
                    }))
                    .limit(2)
                    .toList();
            while (pinning.stream().filter(ControlPathTest::isRegistering).count() < 2) {
                Thread.sleep(1);
            }

            side.domain.allocate(4096).close();
            side.domain.createRcQueuePair(side.options()).connect(side.queuePair.localAddress());
            assertThat(side.device.awaitEvent(Duration.ofMillis(10))).isEmpty();
            Thread.currentThread().interrupt();
            assertThatExceptionOfType(InterruptedException.class)
                    .isThrownBy(() -> side.device.awaitEvent(Duration.ofHours(1)));
            Future<?> closing = threads.submit(side::close);
            assertThatExceptionOfType(TimeoutException.class).isThrownBy(() -> closing.get(50, TimeUnit.MILLISECONDS));

            Files.delete(gate);
            closing.get();
            assertThat(slow)
                    .allSatisfy(region -> assertThat(region.get().toString()).endsWith("(closed)"));
        }
        assertThat(standIn.liveObjects()).isZero();
    }

    private static boolean isRegistering(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals("ofHostMemory"));
    }

    @Test
    void eventsThreadAndMxBeanEndWithTheLastDevice() throws Exception {
        ObjectName name = new ObjectName("io.verbs4j:type=Resources");
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        long descriptors = Footprint.openDescriptors();
        for (int round = 0; round < 3; round++) {
            try (Side side = Side.create()) {
                side.device.createCompletionChannel();
                side.domain.allocate(5).close();
                assertThat(eventsThreads())
                        .singleElement()
                        .satisfies(thread ->
                                assertThat(thread.getContextClassLoader()).isNull());
                assertThat(server.getAttribute(name, "RegisteredBytes")).isEqualTo((long) Side.REGION_BYTES);
                assertThat(List.of(
                                server.getAttribute(name, "QueuePairs"),
                                server.getAttribute(name, "CompletionChannels"),
                                server.getAttribute(name, "MemoryRegions")))
                        .containsOnly(1L);
            }
            assertThat(eventsThreads()).isEmpty();
            assertThat(server.isRegistered(name)).isFalse();
            assertThat(Footprint.openDescriptors()).isEqualTo(descriptors);
        }
    }

    private static List<Thread> eventsThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("verbs4j-events"))
                .toList();
    }

    @Test
    void classLoaderIsCollectedAfterItsLastDeviceCloses() throws Exception {
        WeakReference<ClassLoader> loader = useOwnCopyOfTheLibrary();
        for (int tries = 0; tries < 100 && !loader.refersTo(null); tries++) {
            System.gc();
            Thread.sleep(20);
        }
        assertThat(loader.get()).isNull();
    }

    private static WeakReference<ClassLoader> useOwnCopyOfTheLibrary() throws Exception {
        URL library = Device.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {library}, ClassLoader.getPlatformClassLoader());
                AutoCloseable device = (AutoCloseable) loader.loadClass(Device.class.getName())
                        .getMethod("openFirst")
                        .invoke(null)) {
            device.getClass().getMethod("createCompletionChannel").invoke(device);
            return new WeakReference<>(loader);
        }
    }

    @Test
    void flightRecorderGetsFailuresAndSlowCallsButNoPosts() throws Exception {
        Path gate = Files.createFile(work.resolve("pinning"));
        standIn.set("PINNING", gate).set("LOOPBACK_STATUS", 12).set("STATUS_AFTER", 1);
        try (Recording recording = new Recording();
                Side side = Side.connectedToItself()) {
            recording.start();
            CompletableFuture<Boolean> opened = CompletableFuture.supplyAsync(
                    gate.toFile()::delete, CompletableFuture.delayedExecutor(300, TimeUnit.MILLISECONDS));
            side.domain.allocate(2 << 20);
            opened.join();
            for (int id = 0; id < 2; id++) {
                side.writeToSelf(id).signaled();
                side.postAndAwait();
            }
            recording.dump(work.resolve("events.jfr"));
        }
        List<RecordedEvent> events = RecordingFile.readAllEvents(work.resolve("events.jfr"));
        assertThat(events)
                .filteredOn(event -> event.getEventType().getName().equals("io.verbs4j.ControlCall"))
                .extracting(event -> event.getString("function"))
                .contains("ibv_reg_mr")
                .doesNotContain("ibv_post_send");
        assertThat(events)
                .filteredOn(event -> event.getEventType().getName().equals("io.verbs4j.Failure"))
                .singleElement()
                .satisfies(event -> assertThat(event.getString("message")).contains("RETRY_EXCEEDED"));
    }

    @Test
    void overflowEndsTheWaitOfTheQueueAndOfItsChannel() throws Exception {
        standIn.set("EVENT", 0).set("LOOPBACK_STATUS", -1);
        try (Side side = Side.create()) {
            CompletionChannel channel = side.device.createCompletionChannel();
            CompletionQueue queue =
                    channel.createCompletionQueue(CqOptions.ofCapacity(4).vector(3));
            Semaphore told = new Semaphore(0);
            queue.onNotification(told::release);
            side.domain.createRcQueuePair(side.options().completions(queue)).connect(side.queuePair.localAddress());
            assertThatThrownBy(() -> queue.await(side.done, Duration.ofHours(1)))
                    .hasMessageContaining("has overflowed");
            assertThatThrownBy(() -> channel.await(Duration.ZERO)).hasMessageContaining("has overflowed");
            assertThat(told.tryAcquire(30, TimeUnit.SECONDS)).isTrue();
            assertThat(standIn.calls("create_cq").getLast().number("vector")).isEqualTo(3);
        }
    }

    @ParameterizedTest
    @CsvSource({"0x02c9, true", "0x14e4, false", "0x8086, false"})
    void criticalCallsAreOnlyForProvidersThatNeverWait(String vendor, boolean critical) {
        standIn.set("DEVICES", "name=nic0,total=8000,vendor=" + vendor);
        try (Device device = Device.openFirst()) {
            assertThat(device.attributes().kernelBypass()).isTrue();
            assertThat(device.criticalCalls).isEqualTo(critical);
            assertThat(device.port(1).totalGigabitsPerSecond()).isEqualTo(800);
        }
    }

    @Test
    void optionsGiveBackWhatWasSet() {
        try (Side side = Side.create()) {
            QpOptions options = side.options()
                    .operations(Operation.WRITE)
                    .remoteAccess(Access.REMOTE_READ)
                    .ackTimeout(9);
            assertThat(options.allowedOperations()).containsExactly(Operation.WRITE);
            assertThat(options.allowedRemoteAccess()).containsExactly(Access.REMOTE_READ);
            assertThat(options.ackTimeout()).hasValue(9);
            assertThat(side.options().ackTimeout()).isEmpty();
            assertThat(options.completions()).containsSame(side.queue);
            assertThat(SendFlags.SIGNALED.and(SendFlags.INLINE)).hasToString("SIGNALED|INLINE");
            assertThat(side.queuePair.toString())
                    .contains(Integer.toHexString(side.queuePair.number()), "RC", "standin0 port 1");
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> side.region.remoteView().slice(1, Side.REGION_BYTES));
        }
    }
}
