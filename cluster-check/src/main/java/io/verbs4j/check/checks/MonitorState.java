package io.verbs4j.check.checks;

import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.host.Selection;
import io.verbs4j.tools.support.Documents;
import io.verbs4j.tools.support.InputFile;
import io.verbs4j.tools.support.StrictJson;
import io.verbs4j.tools.support.ToolException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * What {@code verbs4j monitor} remembers of this host across its restarts. The components are the keys of its JSON.
 *
 * @param boot the kernel's id of the boot in which the cards were last looked at
 */
public record MonitorState(int formatVersion, String boot, List<KnownCard> cards, List<KnownPort> ports) {
    public static final MonitorState EMPTY = new MonitorState(Documents.VERSION, "", List.of(), List.of());

    private static final int MAX_FILE_BYTES = 4 << 20;

    /** Devices may come and go under new names. */
    private static final int MAX_PORTS = 1024;

    public Optional<KnownPort> find(PortInfo port) {
        return ports.stream().filter(known -> known.is(port)).findFirst();
    }

    public KnownPort of(PortInfo port) {
        return find(port).orElseGet(() -> KnownPort.of(port));
    }

    public MonitorState with(PortInfo port, UnaryOperator<KnownPort> change) {
        List<KnownPort> changed = new ArrayList<>(ports);
        if (find(port).isEmpty() && ports.size() < MAX_PORTS) {
            changed.add(KnownPort.of(port));
        }
        changed.replaceAll(known -> known.is(port) ? change.apply(known) : known);
        return new MonitorState(formatVersion, boot, cards, changed);
    }

    public MonitorState withCards(UnaryOperator<KnownCard> change) {
        return new MonitorState(formatVersion, boot, cards.stream().map(change).toList(), ports);
    }

    /** Returns it without the devices that the user's options leave out. */
    public MonitorState within(Selection selection) {
        return new MonitorState(
                formatVersion,
                boot,
                cards.stream().filter(card -> card.isIn(selection)).toList(),
                ports.stream()
                        .filter(port -> KnownCard.named(port.device()).isIn(selection))
                        .toList());
    }

    /** Returns it with the names that the cards have now, and with those marked that are missing. A card that serves elsewhere is forgotten. */
    public MonitorState seeing(Path sys, Instant now) {
        List<KnownCard> present = KnownCard.presentIn(sys);
        String thisBoot = Linux.bootId();
        if (!thisBoot.equals(boot) && !cards.isEmpty() && !hasAnyOf(present)) {
            // The disk, or an image of it, is now in another machine.
            return EMPTY.seeing(sys, now);
        }
        Map<String, KnownCard> known = new LinkedHashMap<>();
        cards.forEach(card -> known.put(card.device(), card));
        ports.forEach(port -> known.computeIfAbsent(port.device(), KnownCard::named));
        Map<KnownCard, KnownCard> matches = KnownCard.match(List.copyOf(known.values()), present);
        Map<String, List<KnownPort>> portsOfDevice = ports.stream().collect(Collectors.groupingBy(KnownPort::device));
        Set<String> withHistory = ports.stream()
                .filter(port -> port.hasHistory(now))
                .map(KnownPort::device)
                .collect(Collectors.toSet());

        Map<String, KnownCard> seen = new LinkedHashMap<>();
        present.forEach(card -> seen.put(card.device(), card));
        List<KnownPort> kept = new ArrayList<>();
        for (KnownCard card : known.values()) {
            KnownCard found = matches.get(card);
            boolean canBeMissed = !card.guid().isEmpty() || !card.pci().isEmpty() || present.isEmpty();
            if (found != null
                    || (canBeMissed && withHistory.contains(card.device()) && !card.servesElsewhere(sys, present))) {
                KnownCard next = found != null
                        ? found.asRail(card.rail())
                        : card.missing(now.getEpochSecond(), thisBoot.equals(boot), seen.containsKey(card.device()));
                seen.put(next.device(), next);
                portsOfDevice.getOrDefault(card.device(), List.of()).stream()
                        .map(port -> next.isAnotherThan(card) ? port.withoutEvents() : port)
                        .map(port -> thisBoot.equals(boot) ? port : port.asUncabled(false))
                        .forEach(port -> kept.add(port.named(next.device())));
            }
        }
        return new MonitorState(formatVersion, thisBoot, List.copyOf(seen.values()), kept);
    }

    private boolean hasAnyOf(List<KnownCard> present) {
        Set<String> guids = cards.stream().map(KnownCard::guid).collect(Collectors.toSet());
        return present.stream().anyMatch(card -> !card.guid().isEmpty() && guids.contains(card.guid()));
    }

    public static Path directory() {
        return Path.of(Objects.requireNonNullElse(System.getenv("VERBS4J_STATE_DIR"), "/var/lib/verbs4j"));
    }

    public static Path fileIn(Path directory) {
        return directory.resolve("monitor.json");
    }

    /** That file has the id of the boot in which a monitor last ran, and so tells a deletion from a first start. */
    public static Path bootFileIn(Path directory) {
        return directory.resolve("monitor.boot");
    }

    /** Returns {@link #EMPTY} if no monitor has stored anything. */
    public static MonitorState read(Path directory) {
        Path file = fileIn(directory);
        if (!Files.exists(file)) {
            return EMPTY;
        }
        String cure = "Delete it.";
        if (!Files.isRegularFile(file)) {
            throw new ToolException(file + " is not an ordinary file. " + cure);
        }
        try {
            MonitorState state =
                    StrictJson.MAPPER.readValue(InputFile.read(file, MAX_FILE_BYTES, cure), MonitorState.class);
            if (state != null && state.formatVersion == Documents.VERSION && state.hasEachPortOnce()) {
                return state;
            }
        } catch (IOException damaged) {
            // The message below says what to do.
        }
        throw new ToolException(file + " is damaged, or comes from a later release. " + cure);
    }

    private boolean hasEachPortOnce() {
        return ports.stream()
                        .map(port -> List.of(port.device(), port.port()))
                        .distinct()
                        .count()
                == ports.size();
    }
}
