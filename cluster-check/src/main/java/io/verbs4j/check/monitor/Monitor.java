package io.verbs4j.check.monitor;

import io.verbs4j.check.checks.LinkDowns;
import io.verbs4j.check.checks.MonitorState;
import io.verbs4j.check.peers.Peer;
import io.verbs4j.check.verify.Traffic;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.InventoryReader;
import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.host.NodeName;
import io.verbs4j.tools.host.PortCounters;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.host.Selection;
import io.verbs4j.tools.net.Token;
import io.verbs4j.tools.support.Deadline;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.DriverTask;
import io.verbs4j.tools.support.Phrases;
import io.verbs4j.tools.support.ToolException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The daemon. It starts the servers and the threads, and then reads the ports' counters and looks for new devices. */
public final class Monitor {
    /** A thread that makes no progress for this long is in a driver call that will not return. */
    static final Duration STUCK_AFTER = Duration.ofSeconds(45);

    private static final Duration COUNTER_INTERVAL = Duration.ofSeconds(15);
    private static final Duration DELETION_INTERVAL = Duration.ofMillis(250);

    /** A pod sees the devices that it was not given, and examining a card reads its slow product data. */
    private static final Duration RETRY_UNUSABLE = Duration.ofMinutes(10);

    /**
     * The user's options.
     *
     * @param peers gives the current peers, among which this host may be; null if only the ports are watched
     * @param grace how long a peer may be unreachable, as one is while it starts or leaves, before that counts
     * @param gidIndex the value of -x, or -1
     * @param interval the time between two probes on one rail
     */
    public record Options(
            Selection selection,
            @Nullable Supplier<List<Peer>> peers,
            Duration grace,
            int port,
            @Nullable Token token,
            Traffic traffic,
            int gidIndex,
            Duration interval,
            InetSocketAddress metricsAddress) {
        boolean probes() {
            return peers != null;
        }
    }

    private interface Task {
        void run() throws InterruptedException;
    }

    final RailMemory rails = new RailMemory(System::nanoTime);

    private final Options options;
    private final Diagnostics diagnostics;
    private final String host = NodeName.ofThisHost();
    private final long process = new SecureRandom().nextLong();
    private final Path state = MonitorState.directory();
    private final StoredChecks checks = new StoredChecks(state.resolve("checks"));
    private final PortMemory memory;
    private final MonitorMetrics metrics;
    private final List<PortWatcher> watchers = new CopyOnWriteArrayList<>();
    private final List<Thread> threads = new CopyOnWriteArrayList<>();

    /** The devices that are watched or left out, and so are not examined again. */
    private final Set<String> settled = new HashSet<>();

    /** Those whose examination has not returned. Another would only leave one more thread in the driver. */
    private final Set<String> stuck = new HashSet<>();

    private final Map<String, Deadline> nextTryOfUnusable = new HashMap<>();
    private volatile String machine = "";
    private volatile Deadline stuckAfter = Deadline.after(STUCK_AFTER);

    public Monitor(Options options, Diagnostics diagnostics) {
        this.options = options;
        this.diagnostics = diagnostics;
        memory = new PortMemory(state, options.selection, diagnostics);
        metrics = new MonitorMetrics(host, memory);
    }

    /** Runs until the thread is interrupted. */
    @SuppressWarnings("try") // the server works on threads of its own
    public void run() throws InterruptedException {
        Inventory inventory = new InventoryReader(Linux.SYSFS, options.selection).take();
        if (inventory.ports().isEmpty()) {
            throw new ToolException(inventory.whyNoneIsUsable());
        }
        machine = inventory.model();
        try (MetricsServer _ = new MetricsServer(options.metricsAddress, metrics, this::problem)) {
            watch(inventory);
            serve();
        } finally {
            threads.forEach(Thread::interrupt);
        }
    }

    /** The ports must be watched by now, since a peer that is told of none would probe nothing for its whole turn. */
    @SuppressWarnings("try") // the server works on threads of its own
    private void serve() throws InterruptedException {
        try (AnnouncementServer _ = options.probes()
                ? new AnnouncementServer(options.port, options.token, this::announcement, diagnostics)
                : null) {
            for (int group = 0; options.probes() && group < PeerGroup.COUNT; group++) {
                start("group-" + group, new PeerGroup(group, this, metrics, diagnostics)::run);
            }
            diagnostics.note("Watching " + Phrases.count(watchers.size(), "port") + ", and serving /metrics on "
                    + options.metricsAddress.getHostString() + " port " + options.metricsAddress.getPort() + "."
                    + (options.probes() ? "" : " Without --peers or --discover, it sends and answers no probes."));
            while (true) {
                stuckAfter = Deadline.after(STUCK_AFTER);
                watchers.stream()
                        .collect(Collectors.toMap(
                                watcher -> watcher.entry().port().device(), PortWatcher::isStuck, Boolean::logicalOr))
                        .forEach(this::setStuck);
                readPorts();
                metrics.setChecks(checks.read(Instant.now()));
                awaitNextReading();
                watchNewDevices();
                HeapTrimmer.collectIfGrown();
            }
        }
    }

    /** An operator who has deleted the monitor's file may run a check straight away. */
    private void awaitNextReading() throws InterruptedException {
        Deadline next = Deadline.after(COUNTER_INTERVAL);
        do {
            Thread.sleep(DELETION_INTERVAL);
        } while (!next.hasPassed() && !memory.needsLook());
    }

    private void setStuck(String device, boolean isStuck) {
        if (!metrics.setStuck(device, isStuck)) {
            return;
        }
        if (isStuck) {
            diagnostics.warn("The driver of " + device + " does not answer. See the kernel log (dmesg).");
        } else {
            diagnostics.note("The driver of " + device + " answers again.");
        }
    }

    private void readPorts() {
        List<PortInfo> ports =
                watchers.stream().map(watcher -> watcher.entry().port()).toList();
        if (memory.needsLook()) {
            rails.forget();
        }
        memory.look(ports);
        for (PortInfo port : ports) {
            rails.recall(port.name(), memory.noteAnswerers(port, rails.answerersOf(port.name())));
            PortCounters counters = PortCounters.of(Linux.SYSFS, port.device(), port.port());
            Map<String, Long> events = counters.readAll();
            metrics.setCounters(port, counters, events);
            LinkDowns.of(Linux.SYSFS, port, counters.linkDowns(events, port.isEthernet()))
                    .ifPresent(reading -> memory.count(port, reading));
        }
    }

    private void watchNewDevices() {
        for (String device : List.copyOf(stuck)) {
            if (!DriverTask.isStillStuck(device)) {
                stuck.remove(device);
                nextTryOfUnusable.remove(device);
                setStuck(device, false);
            }
        }
        List<String> names = Linux.list(Linux.rdmaDevices(Linux.SYSFS)).stream()
                .filter(name -> !settled.contains(name)
                        && !stuck.contains(name)
                        && options.selection.whyLeftOut(name).isEmpty())
                .filter(name -> Optional.ofNullable(nextTryOfUnusable.get(name))
                                .map(Deadline::hasPassed)
                                .orElse(true)
                        && !belongsToJobs(name))
                .toList();
        if (!names.isEmpty()) {
            watch(new InventoryReader(Linux.SYSFS, new Selection(names, List.of())).take());
        }
    }

    private void watch(Inventory inventory) {
        InventoryReader reader = new InventoryReader(Linux.SYSFS, options.selection);
        for (PortInfo port : inventory.ports().stream()
                .sorted(Comparator.comparing((PortInfo each) -> isVirtualFunction(each.device()))
                        .thenComparing(each -> !each.isActive()))
                .toList()) {
            if (belongsToJobs(port.device())) {
                continue;
            }
            if (watchers.size() == Inventory.MAX_VISIBLE_PORTS) {
                if (settled.add(port.device())) {
                    diagnostics.warn(port.device() + " is not watched, since " + Inventory.MAX_VISIBLE_PORTS
                            + " ports are. Name the wanted ones with -d.");
                }
                continue;
            }
            PortWatcher watcher =
                    new PortWatcher(port, options, reader, metrics.ofPort(port, inventory.model()), diagnostics);
            watchers.add(watcher);
            settled.add(port.device());
            start(port.device(), watcher::run);
        }
        inventory.leftOut().stream()
                .filter(device -> !device.byOption())
                .forEach(device -> settled.add(device.device()));
        for (Inventory.Unusable device : inventory.unusable()) {
            if (device.stuck()) {
                metrics.setStuck(device.device(), true);
                stuck.add(device.device());
            }
            if (nextTryOfUnusable.put(device.device(), Deadline.after(RETRY_UNUSABLE)) == null) {
                diagnostics.warn(device.device() + " is not watched. " + device.reason());
            }
        }
    }

    /** Where the cards themselves are watched, their virtual functions belong to jobs, and come and go with those. */
    private boolean belongsToJobs(String device) {
        return options.selection.wanted().isEmpty()
                && isVirtualFunction(device)
                && watchers.stream()
                        .anyMatch(watcher ->
                                !isVirtualFunction(watcher.entry().port().device()));
    }

    private static boolean isVirtualFunction(String device) {
        return Files.exists(Linux.rdmaDevices(Linux.SYSFS).resolve(device + "/device/physfn"));
    }

    private void start(String name, Task task) {
        threads.add(Thread.ofPlatform().daemon().name("verbs4j-" + name).start(() -> {
            try {
                task.run();
            } catch (InterruptedException stopped) {
                // The daemon is ending.
            }
        }));
    }

    /** A port that is down is no problem of the daemon's, and restarting the daemon would not help it. */
    private Optional<String> problem() {
        return Stream.of(
                        threads.stream()
                                .filter(thread -> !thread.isAlive())
                                .map(thread -> "The thread " + thread.getName() + " has ended."),
                        watchers.stream()
                                .filter(PortWatcher::isStuck)
                                .map(watcher -> watcher.entry().port().name() + " is stuck in its driver."),
                        Stream.of("Reading the ports' counters does not return.")
                                .filter(_ -> stuckAfter.hasPassed()))
                .flatMap(problems -> problems)
                .findFirst();
    }

    /** Every port is watched, but only so many of the usable ones are probed. */
    Announcement announcement() {
        Map<Boolean, List<Announcement.Entry>> byUse = watchers.stream()
                .map(PortWatcher::entry)
                .collect(Collectors.partitioningBy(entry -> entry.port().isUsable()));
        return new Announcement(
                host,
                process,
                machine,
                Stream.concat(
                                byUse.getOrDefault(true, List.of()).stream().limit(Inventory.MAX_PORTS),
                                byUse.getOrDefault(false, List.of()).stream())
                        .toList());
    }

    Duration grace() {
        return options.grace;
    }

    PortWatcher watcherOf(PortInfo port) {
        return watchers.stream()
                .filter(watcher -> watcher.entry().port().name().equals(port.name()))
                .findFirst()
                .orElseThrow();
    }

    List<Peer> peers() {
        return Objects.requireNonNull(options.peers).get();
    }

    @Nullable
    Token token() {
        return options.token;
    }
}
