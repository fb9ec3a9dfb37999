package io.verbs4j.check.monitor;

import io.verbs4j.check.checks.KnownCard;
import io.verbs4j.check.checks.KnownPort;
import io.verbs4j.check.checks.LinkDowns;
import io.verbs4j.check.checks.MonitorState;
import io.verbs4j.tools.host.FrontEnd;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.InventoryReader;
import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.host.PortCounters;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.host.Selection;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.Phrases;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Keeps the {@link MonitorState} up to date, and in its {@link StateFile}. Thread-safe. */
final class PortMemory {
    private final StateFile file;
    private final Selection selection;
    private final Diagnostics diagnostics;

    /** A scrape reads it without the lock, so that a slow disk does not hold that up. */
    private volatile MonitorState state;

    /** The ports whose counters this process has read. */
    private final Set<String> counted = new HashSet<>();

    /** The missing cards that the log has named. */
    private Set<String> missed = Set.of();

    /** What {@link #look} last saw, which seldom changes. */
    private List<Object> lastSight = List.of();

    /** The last reading of each port, by its name. */
    private final Map<String, PortInfo> latest = new HashMap<>();

    /** It holds from the file's deletion until the next {@link #look}. */
    private volatile boolean wasDeleted;

    PortMemory(Path directory, Selection selection, Diagnostics diagnostics) {
        this.selection = selection;
        this.diagnostics = diagnostics;
        file = new StateFile(directory, diagnostics);
        wasDeleted = file.wasDeletedJustBeforeStart();
        state = file.read();
    }

    /** The ports that the options leave out stay in the file, since the next monitor may have other options. */
    List<KnownPort> all() {
        return state.within(selection).ports();
    }

    boolean knows(PortInfo port) {
        return state.find(port).isPresent();
    }

    boolean isStored() {
        return file.isStored();
    }

    /** Returns whether the file has been deleted since the last {@link #look}. */
    boolean needsLook() {
        return wasDeleted || file.isDeleted();
    }

    synchronized void update(PortInfo port, UnaryOperator<KnownPort> change) {
        forgetIfDeleted();
        if (latest.put(port.name(), port) == null && wasDeleted) {
            acceptIfDown(port);
        }
        update(known -> known.with(port, change));
    }

    /** Acts on a deletion of the file, and notes which cards are there, and which of the watched ports are rails. */
    void look(List<PortInfo> watched) {
        noteCards(watched);
        if (wasDeleted) {
            wasDeleted = false;
            acceptPortsLeftOut();
        }
    }

    /** A check may be given ports that the monitor's options leave out. This calls their driver, and so must not hold the lock. */
    private void acceptPortsLeftOut() {
        List<String> names = Linux.list(Linux.rdmaDevices(Linux.SYSFS)).stream()
                .filter(name -> selection.whyLeftOut(name).isPresent())
                .toList();
        if (names.isEmpty()) {
            return;
        }
        for (PortInfo port : new InventoryReader(Linux.SYSFS, new Selection(names, List.of()))
                .take()
                .ports()) {
            LinkDowns.of(
                            Linux.SYSFS,
                            port,
                            PortCounters.of(Linux.SYSFS, port.device(), port.port())
                                    .linkDowns(port.counters(), port.isEthernet()))
                    .filter(_ -> port.hadLink())
                    .ifPresent(reading -> update(
                            all -> all.with(port, known -> known.with(reading).asUncabled(true))));
        }
    }

    private synchronized void noteCards(List<PortInfo> watched) {
        forgetIfDeleted();
        List<PortInfo> active = watched.stream().filter(PortInfo::isActive).toList();
        List<Object> sight = List.of(
                Linux.list(Linux.rdmaDevices(Linux.SYSFS)),
                active.stream()
                        .map(port -> List.of(port.name(), port.isUsable(), port.defaultRoute()))
                        .toList());
        // A missing card may turn out to serve elsewhere.
        if (sight.equals(lastSight) && missed.isEmpty()) {
            return;
        }
        lastSight = sight;
        Inventory host = Inventory.ofPorts(active);
        Map<String, Boolean> rails = active.stream()
                .collect(Collectors.toMap(PortInfo::device, port -> isRail(port, host), Boolean::logicalOr));
        update(known -> known.seeing(Linux.SYSFS, Instant.now())
                .withCards(card -> card.asRail(rails.getOrDefault(card.device(), card.rail()))));
        Set<String> missing = state.within(selection).cards().stream()
                .filter(KnownCard::isGone)
                .map(KnownCard::device)
                .collect(Collectors.toSet());
        missing.stream()
                .filter(device -> !missed.contains(device))
                .forEach(device ->
                        diagnostics.warn(device + " is missing. Look for the card in 'lspci' and in the kernel log."));
        missed = missing;
        // After the file's deletion, the ports that are there are known again at once.
        active.stream()
                .filter(port -> state.cards().stream()
                        .anyMatch(card -> !card.isGone() && card.device().equals(port.device())))
                .forEach(port -> update(port, known -> known.withRateOf(port)));
    }

    /** A cloud may take a front-end card away at any time. A pod sees no address of a RoCE port that it has no interface on. */
    private static boolean isRail(PortInfo port, Inventory host) {
        return !port.isVirtualFunction()
                && FrontEnd.why(port, host).isEmpty()
                && (port.besideGpu() || (port.isUsable() && !port.defaultRoute()));
    }

    /** Adds kinds of port that have answered one of this host's, and returns all that ever have. */
    synchronized List<String> noteAnswerers(PortInfo port, List<String> kinds) {
        if (!state.of(port).answeredBy().containsAll(kinds)) {
            update(port, known -> known.withAnswersFrom(kinds));
        }
        return state.of(port).answeredBy();
    }

    /** The first reading of a port shows what has happened since the last monitor stopped. */
    synchronized void count(PortInfo port, LinkDowns reading) {
        long unseen = counted.add(port.name()) ? state.of(port).downsUntil(reading) : 0;
        if (unseen > 0) {
            diagnostics.warn(
                    port.name() + " went down " + Phrases.count(unseen, "time") + " while the monitor was stopped.");
            update(port, known -> known.withUnseenDowns(unseen, Instant.now()).with(reading));
        } else if (!reading.equals(state.of(port).linkDowns())) {
            update(port, known -> known.with(reading));
        }
    }

    private synchronized void update(UnaryOperator<MonitorState> change) {
        forgetIfDeleted();
        state = change.apply(state);
        file.store(state);
    }

    /** That is how an operator says that a change was meant. */
    private void forgetIfDeleted() {
        if (file.takeDeletion()) {
            state = MonitorState.EMPTY.seeing(Linux.SYSFS, Instant.now());
            wasDeleted = true;
            lastSight = List.of();
            latest.values().forEach(this::acceptIfDown);
        }
    }

    /** The port's own counters still show that it had a link, which the checks would take for damage. */
    private void acceptIfDown(PortInfo port) {
        if (port.isDown()) {
            state = state.with(port, known -> known.asUncabled(true));
        }
    }
}
