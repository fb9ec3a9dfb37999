package io.verbs4j.check.monitor;

import io.verbs4j.AddressHandle;
import io.verbs4j.Device;
import io.verbs4j.DeviceEvent;
import io.verbs4j.Port;
import io.verbs4j.QpOptions;
import io.verbs4j.VerbsException;
import io.verbs4j.tools.host.GidInfo;
import io.verbs4j.tools.host.InventoryReader;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Deadline;
import io.verbs4j.tools.support.Diagnostics;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Follows one port's state, sends its probes and answers its peers'. It opens the device again after any failure. */
final class PortWatcher {
    /** A provider may not report every change as an event, so the port is also queried this often. */
    private static final Duration REFRESH = Duration.ofSeconds(30);

    private static final Duration REOPEN_PAUSE = Duration.ofSeconds(2);
    private static final SecureRandom RANDOM = new SecureRandom();

    /** The path to each group's current peer. */
    final Map<Integer, ProbePath> pathOfGroup = new ConcurrentHashMap<>();

    private final Monitor.Options options;
    private final InventoryReader reader;
    private final MonitorMetrics.OfPort metrics;
    private final Diagnostics diagnostics;
    private final RateLimitedLog failures;
    private volatile Announcement.Entry entry;
    private volatile Deadline stuckAfter = Deadline.after(Monitor.STUCK_AFTER);

    // Only the port's own thread uses these.
    private @Nullable ProbeEndpoint endpoint;
    private @Nullable Address endpointAddress;
    private boolean up;
    private int probesSent;

    /** Whether the device has failed, and has not worked since. */
    private boolean hasFailed;

    PortWatcher(
            PortInfo port,
            Monitor.Options options,
            InventoryReader reader,
            MonitorMetrics.OfPort metrics,
            Diagnostics diagnostics) {
        this.options = options;
        this.reader = reader;
        this.metrics = metrics;
        this.diagnostics = diagnostics;
        failures = new RateLimitedLog(diagnostics);
        entry = new Announcement.Entry(port, null);
        up = port.isActive();
        metrics.state(port);
    }

    Announcement.Entry entry() {
        return entry;
    }

    boolean isStuck() {
        return stuckAfter.hasPassed();
    }

    /** Runs until the thread is interrupted. */
    void run() throws InterruptedException {
        while (true) {
            boolean opened = false;
            try (Device device = Device.open(entry.port().device())) {
                opened = true;
                try {
                    watch(device.port(entry.port().port()));
                } finally {
                    endpoint = null;
                    endpointAddress = null;
                    entry = new Announcement.Entry(entry.port(), null);
                }
            } catch (VerbsException | IllegalStateException | IllegalArgumentException failure) {
                if (!opened) {
                    metrics.gone();
                }
                // A device that stays away has failed only once.
                if (opened || !hasFailed) {
                    metrics.failed();
                    String text = entry.port().name() + " failed, and will be opened again. " + failure.getMessage();
                    if (hasFailed) {
                        failures.warn(text);
                    } else {
                        diagnostics.warn(text);
                    }
                }
                hasFailed = true;
            }
            stuckAfter = Deadline.after(Monitor.STUCK_AFTER);
            Thread.sleep(REOPEN_PAUSE);
        }
    }

    private void watch(Port port) throws InterruptedException {
        Deadline refresh = Deadline.after(Duration.ZERO);
        while (true) {
            stuckAfter = Deadline.after(Monitor.STUCK_AFTER);
            Deadline tick = Deadline.after(options.interval());
            // A port that is not probed has only events to wait for.
            if (takeEvents(port, endpoint == null ? refresh.left() : Duration.ZERO) || refresh.hasPassed()) {
                refresh(port);
                refresh = Deadline.after(REFRESH);
            }
            ProbeEndpoint open = endpoint;
            if (open != null) {
                sendProbe(open);
                open.receiveUntil(tick, (probe, nanos) -> handle(open, probe, nanos));
            }
        }
    }

    /** Returns whether there were any. Events show a link that was down too briefly for a query to see it. */
    private boolean takeEvents(Port port, Duration forFirst) throws InterruptedException {
        for (boolean any = false; ; any = true) {
            DeviceEvent event =
                    port.device().awaitEvent(any ? Duration.ZERO : forFirst).orElse(null);
            if (event == null) {
                return any;
            }
            boolean ours = event.portNumber().orElse(port.number()) == port.number();
            switch (event.type()) {
                case DEVICE_FAILED, QUEUE_PAIR_FAILED, COMPLETION_QUEUE_FAILED ->
                    throw new IllegalStateException("Its driver reported " + event + ". See the kernel log (dmesg).");
                case PORT_DOWN, PORT_ACTIVE -> noteState(ours ? event.type() == DeviceEvent.Type.PORT_ACTIVE : up);
                default -> {}
            }
        }
    }

    private void noteState(boolean active) {
        if (up && !active) {
            metrics.wentDown();
            diagnostics.warn(entry.port().name() + " went down.");
        } else if (!up && active) {
            metrics.cameUp();
            diagnostics.note(entry.port().name() + " is up.");
        }
        up = active;
    }

    /** A queue pair outlives a flap of its link, unless the port comes back with another address. */
    private void refresh(Port port) {
        PortInfo info = reader.read(port);
        noteState(info.isActive());
        metrics.state(info);
        Announcement.Target target = entry.target();
        Optional<GidInfo> gid = options.gidIndex() < 0
                ? info.preferredGid()
                : info.gids().stream()
                        .filter(each -> each.index() == options.gidIndex())
                        .findFirst();
        Address address = new Address(info.lid(), gid);
        if (options.probes() && info.isActive() && !address.equals(endpointAddress)) {
            if (endpoint != null) {
                endpoint.close();
            }
            endpoint = openEndpoint(port, info, gid);
            endpointAddress = address;
            target = endpoint == null ? null : Announcement.Target.of(RANDOM.nextLong(), endpoint.address());
        }
        entry = new Announcement.Entry(info, target);
        if (hasFailed) {
            hasFailed = false;
            diagnostics.note(info.name() + " works again.");
        }
    }

    /** Returns null if the port is healthy as far as is known, but its address or the options do not allow probes. */
    private @Nullable ProbeEndpoint openEndpoint(Port port, PortInfo info, Optional<GidInfo> gid) {
        String reason;
        if (!info.isUsable()) {
            reason = "It " + info.whyUnusable() + ". " + info.cure();
        } else if (options.gidIndex() >= 0 && gid.isEmpty()) {
            reason =
                    "It has no GID index " + options.gidIndex() + ". Correct -x, or leave the port out with --exclude.";
        } else if (options.gidIndex() < 0
                && info.isEthernet()
                && gid.orElseThrow().network().isEmpty()) {
            reason =
                    "It has only a link-local address, which routers do not forward. To use that, give its index with -x.";
        } else {
            int partition = options.traffic().partitionKeyIndex();
            if (partition <= 0 || info.partitions().stream().anyMatch(each -> each.index() == partition)) {
                QpOptions queuePair = options.traffic()
                        .orInPartition(info.firstFullPartition().orElse(0))
                        .optionsOn(port);
                return new ProbeEndpoint(options.gidIndex() < 0 ? queuePair : queuePair.gidIndex(options.gidIndex()));
            }
            reason = "It has no partition at index " + partition
                    + ". Correct --pkey_index, or leave the port out with --exclude.";
        }
        diagnostics.warn(info.name() + " is not probed. " + reason);
        return null;
    }

    /** The groups take turns. */
    private void sendProbe(ProbeEndpoint open) {
        List<ProbePath> paths = pathOfGroup.values().stream()
                .filter(path -> up && path.isSending() && path.ends.client().equals(entry.target()))
                .toList();
        if (!paths.isEmpty()) {
            ProbePath path = paths.get(Math.floorMod(probesSent++, paths.size()));
            // Resolving may block, which must not add to the round trip.
            Optional<AddressHandle> destination = open.resolve(path.destination);
            Probe probe = new Probe(
                    false,
                    path.ends.server().cookie(),
                    ThreadLocalRandom.current().nextLong(),
                    0,
                    open.address());
            path.noteSent(probe.id(), System.nanoTime());
            destination.ifPresent(handle -> open.send(probe, handle));
        }
    }

    private void handle(ProbeEndpoint open, Probe probe, long nanos) {
        if (probe.isReply()) {
            pathOfGroup.values().forEach(path -> path.noteReply(probe, nanos));
        } else if (probe.cookie() == Objects.requireNonNull(entry.target()).cookie()) {
            open.resolve(probe.sender())
                    .ifPresent(handle -> open.send(
                            new Probe(true, 0, probe.id(), System.nanoTime() - nanos, open.address()), handle));
        }
    }

    /** An endpoint has to be opened again when its port gets another of these. */
    private record Address(int lid, Optional<GidInfo> gid) {}
}
