package io.verbs4j.cm;

import static io.verbs4j.cm.Ends.PATIENCE;
import static io.verbs4j.cm.Ends.inBackground;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.verbs4j.LibraryUnavailableException;
import io.verbs4j.NoSuchDeviceException;
import io.verbs4j.VerbsException;
import io.verbs4j.testing.Footprint;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.StandIn;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every step fails in turn, against the stand-in libraries, and nothing is left behind. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FaultsTest {
    private static final InetSocketAddress ADDRESS = new InetSocketAddress(InetAddress.getLoopbackAddress(), 7471);

    @RegisterExtension
    final StandIn standIn = new StandIn();

    private ConnectionManager manager;
    private long descriptors;

    @BeforeEach
    void open() throws IOException {

        descriptors = Footprint.openDescriptors();
        manager = ConnectionManager.open();
    }

    @AfterEach
    void nothingIsLeft() throws IOException {
        manager.close();
        assertThat(standIn.liveObjects()).isZero();
        assertThat(Footprint.openDescriptors()).isEqualTo(descriptors);
    }

    /** Beyond the manager's own channel and the device that it keeps open. */
    private long connectionObjects() {
        return standIn.liveObjects()
                - 1
                - standIn.calls("open_device").size()
                + standIn.calls("close_device").size();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rdma_create_event_channel",
                "watch",
                "rdma_create_id",
                "rdma_set_option",
                "rdma_bind_addr",
                "rdma_listen"
            })
    void listeningFails(String step) {
        standIn.set("FAIL", step + ":22");
        assertThatExceptionOfType(VerbsException.class).isThrownBy(() -> {
            ConnectionManager.open().close();
            manager.listen(ADDRESS, CmOptions.defaults().typeOfService(8));
        });
        assertThat(connectionObjects()).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rdma_create_id",
                "rdma_resolve_addr",
                "rdma_resolve_route",
                "ibv_open_device",
                "ibv_query_device",
                "ibv_create_comp_channel",
                "watch",
                "ibv_create_cq",
                "ibv_req_notify_cq",
                "ibv_alloc_pd",
                "ibv_query_port",
                "ibv_create_qp",
                "rdma_init_qp_attr",
                "init",
                "rdma_connect",
                "rtr",
                "rts",
                "rdma_accept",
                "rdma_establish"
            })
    void connectingFails(String step) throws Exception {
        Listener listener = manager.listen(ADDRESS);
        standIn.set("FAIL", step + ":22");
        Future<?> server = inBackground(() -> {
            try (IncomingConnection request = listener.next()) {
                request.accept(PATIENCE);
            }
            return null;
        });

        assertThatExceptionOfType(VerbsException.class).isThrownBy(() -> manager.connect(ADDRESS, PATIENCE));
        listener.close();
        assertThatThrownBy(server::get).cause().isInstanceOfAny(VerbsException.class, IllegalStateException.class);
        assertThat(connectionObjects()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "rdma_resolve_addr:1:-113, NoAddress", "rdma_resolve_addr:-1:0, TimedOut", "rdma_resolve_route:3:-110, NoRoute",
                "rdma_resolve_route:-1:0, TimedOut",
        "rdma_resolve_route:11:0, DeviceRemoved", "rdma_connect:6:-22, Aborted", "rdma_connect:7:-110, Unreachable",
                "rdma_connect:8:10, Rejected",
        "rdma_connect:10:0, Aborted", "rdma_connect:14:0, TimedOut"
    })
    void eachFailureEventHasItsType(String event, String type) {
        standIn.set("CM_EVENT", event);
        Duration timeout = type.equals("TimedOut") ? Duration.ofMillis(200) : PATIENCE;
        assertThat(catchThrowable(() -> manager.connect(ADDRESS, timeout))
                        .getClass()
                        .getSimpleName())
                .isEqualTo(type);
        assertThat(connectionObjects()).isZero();
    }

    @Test
    void acceptingAndDisconnectingHaveDeadlines() throws Exception {
        Listener listener = manager.listen(ADDRESS);
        Ends ends = Ends.connect(manager, listener);
        standIn.set("CM_EVENT", "rdma_disconnect:-1:0");
        assertThat(ends.client().disconnect(Duration.ofMillis(20))).isFalse();

        standIn.set("CM_EVENT", "rdma_accept:-1:0");
        Future<Connection> client = inBackground(() -> manager.connect(ADDRESS, PATIENCE));
        try (IncomingConnection request = listener.next()) {
            assertThatExceptionOfType(ConnectionException.TimedOut.class)
                    .isThrownBy(() -> request.accept(Duration.ofMillis(20)));
        }
        assertThatThrownBy(client::get).hasCauseInstanceOf(ConnectionException.Rejected.class);
    }

    @Test
    void listenerLearnsThatItsDeviceIsGone() {
        standIn.set("CM_EVENT", "rdma_listen:11:0");
        assertThatExceptionOfType(ConnectionException.DeviceRemoved.class).isThrownBy(manager.listen(ADDRESS)::next);
    }

    @Test
    void requestsBeyondTheBacklogAreRejected() throws Exception {
        Listener listener = manager.listen(ADDRESS, CmOptions.defaults().backlog(1));
        List<Future<Connection>> clients = Stream.<Future<Connection>>generate(
                        () -> inBackground(() -> manager.connect(ADDRESS, PATIENCE)))
                .limit(2)
                .toList();
        while (clients.stream().noneMatch(Future::isDone)) {
            Thread.sleep(1);
        }
        listener.next().accept(PATIENCE);
        assertThat(clients.stream().map(client -> catchThrowable(client::get)).filter(Objects::nonNull))
                .singleElement()
                .satisfies(failure -> assertThat(failure).hasCauseInstanceOf(ConnectionException.Rejected.class));
    }

    @Test
    void misuseIsRefused() throws Exception {
        OutgoingConnection connection = manager.resolve(ADDRESS, CmOptions.defaults(), PATIENCE);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> connection.connect(new byte[57], PATIENCE))
                .withMessageContaining("56");
        assertThatIllegalStateException().isThrownBy(() -> connection.createQueuePair(options -> options));
        assertThat(connection.disconnect(PATIENCE)).isTrue();
        connection.close();
        connection.close();
        assertThatIllegalStateException().isThrownBy(() -> connection.connect(new byte[0], PATIENCE));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> manager.connect(InetSocketAddress.createUnresolved("nowhere", 1), PATIENCE))
                .withMessageContaining("nowhere");
    }

    @Test
    void closingTheManagerAtAnyMomentEndsEveryWait() throws Exception {
        Random random = new Random(1);
        for (int round = 0; round < 200; round++) {
            ConnectionManager doomed = ConnectionManager.open();
            Listener listener = doomed.listen(ADDRESS);
            Future<?> server = inBackground(() -> {
                while (true) {
                    listener.next().accept(PATIENCE);
                }
            });
            Future<?> client = inBackground(() -> {
                while (true) {
                    doomed.connect(ADDRESS, PATIENCE).close();
                }
            });
            LockSupport.parkNanos(random.nextInt(3_000_000));
            doomed.close();
            for (Future<?> user : List.of(server, client)) {
                assertThatThrownBy(user::get)
                        .cause()
                        .isInstanceOfAny(IllegalStateException.class, ConnectionException.class)
                        .isNotInstanceOf(ConnectionException.TimedOut.class);
            }
        }
    }

    @Test
    void openSaysThatThereIsNoDevice() {
        standIn.set("DEVICES", "");
        assertThatExceptionOfType(NoSuchDeviceException.class).isThrownBy(ConnectionManager::open);
    }

    @Test
    @Tag("starts-a-jvm")
    void openSaysThatNativeAccessIsDenied() {
        // Before Java 24, naming any module denies all others.
        String deny =
                Runtime.version().feature() < 24 ? "--enable-native-access=java.sql" : "--illegal-native-access=deny";
        assertThat(Program.runJava(Map.of(), OpensTwice.class, deny)
                        .requireSuccess()
                        .out()
                        .lines())
                .hasSize(2)
                .allMatch(line -> line.contains("--enable-native-access=ALL-UNNAMED"));
    }

    static final class OpensTwice {
        public static void main(String[] arguments) {
            for (int attempt = 0; attempt < 2; attempt++) {
                try {
                    ConnectionManager.open().close();
                } catch (LibraryUnavailableException denied) {
                    System.out.println(denied.getMessage());
                }
            }
        }

        private OpensTwice() {}
    }
}
