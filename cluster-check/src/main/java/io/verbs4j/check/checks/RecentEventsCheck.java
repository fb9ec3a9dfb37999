package io.verbs4j.check.checks;

import io.verbs4j.check.model.Finding;
import io.verbs4j.tools.support.Phrases;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reports the flaps and resets that this host's monitor has seen in the last hour. */
public final class RecentEventsCheck implements HostCheck {
    public static final String NAME = "monitor";

    private static final String RESETS = "resets";

    /** A switch that restarts, or a cable that is reseated, takes a link down several times within this many seconds. */
    private static final long ONE_EPISODE = 300;

    private static final int EPISODES_OF_A_BAD_LINK = 3;

    @Override
    public List<Finding> examine(Host host) {
        Remembered remembered = host.remembered;
        if (!remembered.problem().isEmpty()) {
            return List.of(Finding.unchecked(NAME, "Earlier flaps and resets are unknown.", remembered.problem()));
        }
        return host.eachPort(port -> judge(port.name(), remembered.state().of(port), remembered));
    }

    /** A single flap fails no test, since a repair makes one too. */
    @Override
    public List<Finding> examineBeforeTests(Host host) {
        return examine(host).stream()
                .map(finding -> finding.action() == Finding.Action.REPAIR
                        ? Finding.warn(NAME, finding.text(), finding.cure()).about(finding.subject())
                        : finding)
                .toList();
    }

    /** Returns whether the finding is about a card's resets, and not only about a link's flaps. */
    public static boolean tellsOfReset(Finding finding) {
        return finding.check().equals(NAME)
                && finding.values().getOrDefault(RESETS, 0).intValue() > 0;
    }

    private static Optional<Finding> judge(String name, KnownPort port, Remembered remembered) {
        Instant now = remembered.now();
        List<Long> downs = KnownPort.recent(port.downs(), now);
        List<Long> failures = KnownPort.recent(port.failures(), now);
        if (downs.isEmpty() && failures.isEmpty()) {
            return Optional.empty();
        }
        long last =
                Collections.max(Stream.concat(downs.stream(), failures.stream()).toList());
        String text = name
                + (downs.isEmpty() ? "" : " went down " + howOften(downs))
                + (downs.isEmpty() || failures.isEmpty() ? "" : " and")
                + (failures.isEmpty() ? "" : " was reset " + howOften(failures))
                + " in the last hour, last at " + Instant.ofEpochSecond(last) + ".";
        String cure = failures.isEmpty()
                ? "Unless its switch was restarted, reseat or replace its cable or transceiver."
                : "Unless its driver was reloaded, see the kernel's log.";
        // A long outage may have been the switch's.
        List<Long> own = Stream.concat(KnownPort.recent(port.briefDowns(), now).stream(), failures.stream())
                .sorted()
                .toList();
        Finding finding = episodes(own) >= EPISODES_OF_A_BAD_LINK
                ? Finding.damage(
                        NAME,
                        text + " That keeps recurring, minutes apart.",
                        cure + " After a repair, wait for an hour or delete " + remembered.file() + ".")
                : Finding.fail(NAME, text, cure);
        return Optional.of(finding.with(Map.of("downs", downs.size(), RESETS, failures.size())));
    }

    private static String howOften(List<Long> times) {
        return (times.size() < KnownPort.MAX_EVENTS ? "" : "at least ") + Phrases.count(times.size(), "time");
    }

    private static int episodes(List<Long> times) {
        int count = 0;
        long end = Long.MIN_VALUE;
        for (long time : times) {
            if (time >= end) {
                count++;
                end = time + ONE_EPISODE;
            }
        }
        return count;
    }
}
