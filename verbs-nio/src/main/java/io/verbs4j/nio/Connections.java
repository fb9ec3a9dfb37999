package io.verbs4j.nio;

import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import javax.management.JMException;
import javax.management.ObjectName;
import jdk.jfr.Category;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.jspecify.annotations.Nullable;

/** Tells of each connection's path, in the log, through JMX and in JFR. Thread-safe. */
final class Connections implements ConnectionsMXBean {
    static final System.Logger LOG = System.getLogger("io.verbs4j.nio");

    private static final int MOST_ROUTES_REMEMBERED = 10_000;
    private static final Connections ALL = new Connections();

    /** @param reason why it is on TCP; null on RDMA */
    record Path(
            boolean accepted,
            InetSocketAddress local,
            InetSocketAddress remote,
            List<String> rails,
            @Nullable String reason) {
        @Override
        public String toString() {
            return (accepted ? text(local) + " accepted " : text(local) + " connected to ")
                    + text(remote)
                    + (reason == null ? " over RDMA, on " + String.join(" and ", rails) + "." : " over TCP. " + reason);
        }

        /** Connections that differ only in the client's port have the same route. */
        private List<Object> route() {
            return List.of(
                    accepted, remote.getAddress(), (accepted ? local : remote).getPort(), String.valueOf(reason));
        }
    }

    @Name("io.verbs4j.Connection")
    @Label("Socket Connection")
    @Category("verbs4j")
    @StackTrace(false)
    static final class Event extends jdk.jfr.Event {
        @Label("Local Address")
        String local = "";

        @Label("Remote Address")
        String remote = "";

        @Label("Path")
        String path = "";

        @Label("Reason for TCP")
        @Nullable
        String reason;
    }

    private final LongAdder overRdma = new LongAdder();
    private final LongAdder overTcp = new LongAdder();
    private final Set<Path> open = ConcurrentHashMap.newKeySet();
    private final Set<List<Object>> routes = ConcurrentHashMap.newKeySet();

    static {
        // Starting JMX takes longer than an event loop should wait.
        Thread.startVirtualThread(Connections::register);
    }

    private Connections() {}

    private static void register() {
        try {
            ManagementFactory.getPlatformMBeanServer()
                    .registerMBean(ALL, new ObjectName("io.verbs4j:type=Connections"));
        } catch (JMException anotherCopyHasTheName) {
            LOG.log(System.Logger.Level.DEBUG, "The MXBean is not registered.", anotherCopyHasTheName);
        }
    }

    static String text(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    static void add(Path path) {
        (path.reason == null ? ALL.overRdma : ALL.overTcp).increment();
        ALL.open.add(path);
    }

    /** Only a route's first connection is logged at INFO, so that a health probe cannot fill the log. */
    static void tell(Path path) {
        boolean isNew = ALL.routes.size() < MOST_ROUTES_REMEMBERED && ALL.routes.add(path.route());
        LOG.log(isNew ? System.Logger.Level.INFO : System.Logger.Level.DEBUG, path::toString);
        if (FlightRecorder.isInitialized()) {
            Event event = new Event();
            event.local = text(path.local);
            event.remote = text(path.remote);
            event.path = path.reason == null ? "RDMA" : "TCP";
            event.reason = path.reason;
            event.commit();
        }
    }

    static void refuse(InetSocketAddress client) {
        boolean isNew = ALL.routes.size() < MOST_ROUTES_REMEMBERED && ALL.routes.add(List.of(client.getAddress()));
        LOG.log(
                isNew ? System.Logger.Level.WARNING : System.Logger.Level.DEBUG,
                () -> "Refused the plain client at " + text(client) + ", since " + Settings.MODE + " requires RDMA.");
    }

    static void remove(Path path) {
        ALL.open.remove(path);
    }

    @Override
    public long getRdmaConnections() {
        return overRdma.sum();
    }

    @Override
    public long getTcpConnections() {
        return overTcp.sum();
    }

    @Override
    public List<String> getOpenConnections() {
        return open.stream().map(Path::toString).sorted().toList();
    }
}
