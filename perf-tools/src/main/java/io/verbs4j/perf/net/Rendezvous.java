package io.verbs4j.perf.net;

import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How this side meets its peers: by listening or by dialling, over TCP or rdma_cm. */
public interface Rendezvous extends AutoCloseable {
    /** How long a client tries, since its server may still be starting. */
    Duration PATIENCE = Duration.ofSeconds(10);

    Duration PAUSE = Duration.ofMillis(100);

    /** C clients sleep for a second before they speak. */
    Duration GREETING_TIMEOUT = Duration.ofSeconds(10);

    /** A server starts to listen here. */
    static Rendezvous open(ConnectionPlan connectionPlan, @Nullable Integer typeOfService) {
        if (connectionPlan.carrier() != ConnectionPlan.Carrier.TCP) {
            return new RdmaCmRendezvous(connectionPlan, typeOfService);
        }
        return connectionPlan.host() == null
                ? new TcpListener(connectionPlan)
                : new TcpDialer(connectionPlan, PATIENCE, false);
    }

    /** Listens on every address, over TCP. */
    static Rendezvous listening(int port) {
        return new TcpListener(ConnectionPlan.overTcp(null, port));
    }

    /** Dials over TCP, and waits for the host's name to resolve too, as a pod's does only once it runs. */
    static ControlChannel dial(String host, int port, Duration patience) {
        return new TcpDialer(ConnectionPlan.overTcp(host, port), patience, true).meet(dropped -> {});
    }

    /** A server waits for a client that opens with a version, and drops anything else, such as a health probe. */
    ControlChannel meet(Consumer<String> onDropped);

    /** Turns further clients away, unless this test's queue pairs must still come through here. */
    default void stopListening() {}

    @Override
    void close();

    static String dropped(String peer) {
        return "Dropped a connection from " + peer
                + " that did not open with a version of perftest's protocol; still listening.";
    }
}
