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
import java.util.function.Predicate;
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

    private Optional<KnownPort> find(PortInfo port) {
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
        Predicate<String> isWanted = device ->
                selection.whyLeftOut(KnownCard.named(device).lastName()).isEmpty();
        return new MonitorState(
                formatVersion,
                boot,
                cards.stream()
                        .map(card -> card.asRail(card.rail() && isWanted.test(card.device())))
                        .toList(),
                ports.stream().filter(port -> isWanted.test(port.device())).toList());
    }

    /** Returns it with the names that the cards have now, and with those marked that are missing. */
    public MonitorState seeing(Path sys, Instant now) {
        return seeing(KnownCard.presentIn(sys), Linux.bootId(), now);
    }

    private MonitorState seeing(List<KnownCard> present, String thisBoot, Instant now) {
        if (!thisBoot.equals(boot) && !cards.isEmpty() && !hasAnyOf(present)) {
            // The disk, or an image of it, is now in another machine.
            return EMPTY.seeing(present, thisBoot, now);
        }
        Map<String, KnownCard> known = new LinkedHashMap<>();
        cards.forEach(card -> known.put(card.device(), card));
        ports.forEach(port -> known.computeIfAbsent(port.device(), KnownCard::named));
        Map<KnownCard, KnownCard> matches = KnownCard.match(List.copyOf(known.values()), present);
        Set<String> withHistory = ports.stream()
                .filter(port -> port.hasHistory(now))
                .map(KnownPort::device)
                .collect(Collectors.toSet());

        Map<String, KnownCard> seen = new LinkedHashMap<>();
        present.forEach(card -> seen.put(card.device(), card));
        Map<String, String> newNames = new LinkedHashMap<>();
        for (KnownCard card : known.values()) {
            KnownCard found = matches.get(card);
            boolean canBeMissed = !card.guid().isEmpty() || !card.pci().isEmpty() || present.isEmpty();
            if (found != null || (canBeMissed && withHistory.contains(card.device()))) {
                KnownCard next = found != null
                        ? found.asRail(card.rail())
                        : card.missing(now.getEpochSecond(), thisBoot.equals(boot), seen.containsKey(card.device()));
                seen.put(next.device(), next);
                newNames.put(card.device(), next.device());
            }
        }
        return new MonitorState(
                formatVersion,
                thisBoot,
                List.copyOf(seen.values()),
                ports.stream()
                        .filter(port -> newNames.containsKey(port.device()))
                        .map(port -> port.named(Objects.requireNonNull(newNames.get(port.device()))))
                        .toList());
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

    /** Returns {@link #EMPTY} if no monitor has stored anything. */
    public static MonitorState read(Path directory) {
        Path file = fileIn(directory);
        if (!Files.exists(file)) {
            return EMPTY;
        }
        String cure = "Delete it.";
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
