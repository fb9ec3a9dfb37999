package io.verbs4j.check.monitor;

import io.prometheus.metrics.core.datapoints.CounterDataPoint;
import io.prometheus.metrics.core.datapoints.DistributionDataPoint;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.Gauge;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.verbs4j.check.checks.KnownPort;
import io.verbs4j.tools.host.PortCounters;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.RunInfo;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;

/** The series of {@code /metrics}. Users' queries depend on their names. None names a peer, so their number stays fixed. */
final class MonitorMetrics {
    private static final String PREFIX = "verbs4j_monitor_";
    private static final String DEVICE = "device";
    private static final String PORT = "port";

    private final PrometheusRegistry registry = new PrometheusRegistry();
    private final Labels host;
    private final Gauge active;
    private final Gauge rate;
    private final Gauge portInfo;
    private final PortMemory memory;
    private final Counter downs;
    private final Counter failures;
    private final Counter probes;
    private final Counter losses;
    private final Counter silentLosses;
    private final Histogram roundTrips;
    private final Gauge stuck;
    private final Gauge peers;
    private final Counter peerFailures;
    private final Map<List<String>, Map<String, Long>> countersOfPort = new ConcurrentHashMap<>();

    private final Map<List<String>, Long> sentOfPort = new ConcurrentHashMap<>();
    private final Map<List<String>, Long> receivedOfPort = new ConcurrentHashMap<>();

    /** The best rate of each virtual function, which is expected of it only for as long as it exists. */
    private final Map<List<String>, Double> bestGbpsOfFunction = new ConcurrentHashMap<>();

    private volatile List<StoredCheck> checks = List.of();

    MonitorMetrics(String hostName, PortMemory memory) {
        this.memory = memory;
        host = Labels.of("host", hostName);
        gauge("info", "Always 1. Its label is the version of verbs4j.", "version")
                .labelValues(RunInfo.release())
                .set(1);
        active = gauge("port_active", "1 if the port is active, and otherwise 0.", DEVICE, PORT);
        rate = gauge("port_rate_bytes_per_second", "The nominal rate of the port's link.", DEVICE, PORT);
        portInfo = gauge(
                "port_info",
                "Always 1. Its labels say which ports of other hosts are like this one.",
                DEVICE,
                PORT,
                "machine",
                "card");
        downs = counter("port_downs", "How often the port stopped being active.", DEVICE, PORT);
        failures = counter("port_failures", "How often the device failed, was reset or refused a call.", DEVICE, PORT);
        probes = counter("probes", "The probes that were answered or lost.", DEVICE, PORT, "group");
        losses = counter("probes_lost", "The probes that a running peer did not answer.", DEVICE, PORT, "group");
        silentLosses =
                counter("silent_peer_losses", "Those of the lost probes whose peer did not answer over TCP either.");
        roundTrips = Histogram.builder()
                .name(PREFIX + "round_trip_seconds")
                .help("The time from a probe to its reply, which includes waking both processes.")
                .constLabels(host)
                .labelNames(DEVICE, PORT)
                .classicOnly()
                .classicUpperBounds(25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 1e-3, 2.5e-3, 10e-3, 0.1, 1)
                .withoutExemplars()
                .register(registry);
        stuck = gauge("device_stuck", "1 if a call into the device's driver does not return, and otherwise 0.", DEVICE);
        peers = gauge("peers", "How many peers are being probed.");
        peerFailures =
                counter("peer_failures", "How often a peer's monitor could not be reached, or refused this one.");
        CounterWithCallback.builder()
                .name(PREFIX + "port_events")
                .help("The port's own counters of errors and congestion.")
                .constLabels(host)
                .labelNames(DEVICE, PORT, "counter")
                .callback(series -> countersOfPort.forEach((port, values) -> values.forEach(
                        (name, value) -> series.call((double) value, port.getFirst(), port.getLast(), name))))
                .register(registry);
        traffic("port_sent_bytes", "The bytes that all programs have sent through the port.", sentOfPort);
        traffic("port_received_bytes", "The bytes that all programs have received through the port.", receivedOfPort);
        remembered(
                "port_best_rate_bytes_per_second",
                "The highest rate at which the port has ever been active, or 0.",
                port -> bestGbpsOfFunction.getOrDefault(
                                List.of(port.device(), Integer.toString(port.port())), port.bestGbps())
                        * 1e9
                        / Byte.SIZE);
        remembered(
                "port_recent_downs",
                "How often the port went down in the last hour, up to 100.",
                port -> KnownPort.recent(port.downs(), Instant.now()).size());
        remembered(
                "port_recent_failures",
                "How often its device failed in the last hour, up to 100.",
                port -> KnownPort.recent(port.failures(), Instant.now()).size());
        computed(
                "state_stored",
                "1 if the monitor keeps what it remembers in a file, and otherwise 0.",
                series -> series.call(memory.isStored() ? 1 : 0));
        ofChecks(
                "check_exit_status",
                "How the last check ended that stored its result on this host.",
                StoredCheck::exitStatus);
        ofChecks("check_start_timestamp_seconds", "When that check started.", StoredCheck::startSeconds);
        // A card that has been gone since before the monitor started has no watcher.
        memory.all()
                .forEach(port -> active.labelValues(port.device(), Integer.toString(port.port()))
                        .set(0));
    }

    private void traffic(String name, String help, Map<List<String>, Long> bytesOfPort) {
        CounterWithCallback.builder()
                .name(PREFIX + name)
                .help(help)
                .constLabels(host)
                .labelNames(DEVICE, PORT)
                .callback(series -> bytesOfPort.forEach(
                        (port, bytes) -> series.call((double) bytes, port.getFirst(), port.getLast())))
                .register(registry);
    }

    private void remembered(String name, String help, ToDoubleFunction<KnownPort> value) {
        computed(
                name,
                help,
                series -> memory.all()
                        .forEach(port ->
                                series.call(value.applyAsDouble(port), port.device(), Integer.toString(port.port()))),
                DEVICE,
                PORT);
    }

    private void ofChecks(String name, String help, ToDoubleFunction<StoredCheck> value) {
        computed(
                name,
                help,
                series -> checks.forEach(check ->
                        series.call(value.applyAsDouble(check), check.name(), check.isOfHost() ? "host" : "cluster")),
                "check",
                "scope");
    }

    /** Registers a gauge whose series are computed at each scrape. */
    private void computed(String name, String help, Consumer<GaugeWithCallback.Callback> series, String... labels) {
        GaugeWithCallback.builder()
                .name(PREFIX + name)
                .help(help)
                .constLabels(host)
                .labelNames(labels)
                .callback(series)
                .register(registry);
    }

    private Gauge gauge(String name, String help, String... labels) {
        return Gauge.builder()
                .name(PREFIX + name)
                .help(help)
                .constLabels(host)
                .labelNames(labels)
                .withoutExemplars()
                .register(registry);
    }

    private Counter counter(String name, String help, String... labels) {
        return Counter.builder()
                .name(PREFIX + name)
                .help(help)
                .constLabels(host)
                .labelNames(labels)
                .withoutExemplars()
                .register(registry);
    }

    MetricSnapshots snapshot() {
        return registry.scrape();
    }

    void countPeers(int change) {
        peers.inc(change);
    }

    /** Returns whether that is a change. */
    boolean setStuck(String device, boolean isStuck) {
        boolean wasStuck = stuck.labelValues(device).get() > 0;
        stuck.labelValues(device).set(isStuck ? 1 : 0);
        return isStuck != wasStuck;
    }

    void lostToSilentPeer(int count) {
        silentLosses.inc(count);
    }

    void peerFailed() {
        peerFailures.inc();
    }

    void setCounters(PortInfo port, PortCounters counters, Map<String, Long> events) {
        List<String> labels = List.of(labelsOf(port));
        countersOfPort.put(labels, events);
        counters.bytesSent().ifPresent(bytes -> sentOfPort.put(labels, bytes));
        counters.bytesReceived().ifPresent(bytes -> receivedOfPort.put(labels, bytes));
    }

    void setChecks(List<StoredCheck> stored) {
        checks = stored;
    }

    private static String[] labelsOf(PortInfo port) {
        return new String[] {port.device(), Integer.toString(port.port())};
    }

    OfPort ofPort(PortInfo port, String machine) {
        return new OfPort(port, machine);
    }

    OfPath ofPath(PortInfo port, int group) {
        String[] labels = {port.device(), Integer.toString(port.port()), Integer.toString(group)};
        return new OfPath(
                probes.labelValues(labels), losses.labelValues(labels), roundTrips.labelValues(labelsOf(port)));
    }

    /** The series of one port. */
    final class OfPort {
        private final String[] labels;

        private final String[] infoLabels;
        private PortInfo latest;

        private OfPort(PortInfo first, String machine) {
            latest = first;
            labels = labelsOf(first);
            infoLabels = new String[] {labels[0], labels[1], machine, (first.model() + " " + first.board()).strip()};
            // Prometheus sees an increase only in a series that existed before it.
            downs.initLabelValues(labels);
            failures.initLabelValues(labels);
        }

        void state(PortInfo port) {
            active.labelValues(labels).set(port.isActive() ? 1 : 0);
            rate.labelValues(labels).set(port.bytesPerSecond());
            portInfo.labelValues(infoLabels).set(1);
            latest = port;
            if (port.isVirtualFunction() && port.isActive()) {
                bestGbpsOfFunction.merge(List.of(labels), port.rate(), Math::max);
            }
            memory.update(port, known -> known.withRateOf(port));
        }

        /** A device that is no longer remembered has gone on purpose. */
        void gone() {
            bestGbpsOfFunction.remove(List.of(labels));
            if (memory.knows(latest)) {
                active.labelValues(labels).set(0);
                rate.labelValues(labels).set(0);
            } else {
                active.remove(labels);
                rate.remove(labels);
                portInfo.remove(infoLabels);
            }
        }

        void wentDown() {
            memory.update(latest, known -> known.withRateOf(latest).withDown(Instant.now()));
            downs.labelValues(labels).inc();
        }

        /** Only a flap whose start this process has seen has a known length. */
        void cameUp() {
            if (downs.labelValues(labels).get() > 0) {
                memory.update(latest, known -> known.withUp(Instant.now()));
            }
        }

        void failed() {
            memory.update(latest, known -> known.withFailure(Instant.now()));
            failures.labelValues(labels).inc();
        }
    }

    /** The series of one port's probes to one group of peers. */
    record OfPath(CounterDataPoint probes, CounterDataPoint losses, DistributionDataPoint roundTrips) {
        void answered(long nanos) {
            probes.inc();
            roundTrips.observe((double) nanos / 1e9);
        }

        void lost(int count) {
            probes.inc(count);
            losses.inc(count);
        }
    }
}
