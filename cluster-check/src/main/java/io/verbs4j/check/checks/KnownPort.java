package io.verbs4j.check.checks;

import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.MayBeAbsent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the monitor remembers of one port. The components are keys of the {@link MonitorState}, and the times are seconds since 1970.
 *
 * @param bestGbps the highest rate at which it has been active, or 0
 * @param downs when it has lately stopped being active
 * @param briefDowns those after which it was soon active again
 * @param failures when its device has lately been reset, or has disappeared
 * @param uncabled whether it was down when an operator deleted the file, and has stayed down in that boot
 * @param answeredBy the kinds of port that have answered its probes, each as a machine's model and a port's name
 */
public record KnownPort(
        String device,
        int port,
        double bestGbps,
        List<Long> downs,
        List<Long> briefDowns,
        List<Long> failures,
        @MayBeAbsent @Nullable LinkDowns linkDowns,
        boolean uncabled,
        List<String> answeredBy) {
    /** An event counts for so long. */
    private static final Duration RECENT = Duration.ofHours(1);

    /** A link retrains within this time, whereas a switch takes longer to restart. */
    private static final Duration BRIEF = Duration.ofSeconds(45);

    static final int MAX_EVENTS = 100;

    private static final int MAX_ANSWERERS = 16;

    static KnownPort of(PortInfo port) {
        return new KnownPort(port.device(), port.port(), 0, List.of(), List.of(), List.of(), null, false, List.of());
    }

    boolean is(PortInfo other) {
        return port == other.port() && device.equals(other.device());
    }

    KnownPort named(String name) {
        return new KnownPort(name, port, bestGbps, downs, briefDowns, failures, linkDowns, uncabled, answeredBy);
    }

    KnownPort withoutEvents() {
        return new KnownPort(device, port, bestGbps, List.of(), List.of(), List.of(), null, false, answeredBy);
    }

    public KnownPort asUncabled(boolean isUncabled) {
        return new KnownPort(device, port, bestGbps, downs, briefDowns, failures, linkDowns, isUncabled, answeredBy);
    }

    /** Takes the rate of a port that is active. Virtual functions come and go, so none is expected back. */
    public KnownPort withRateOf(PortInfo seen) {
        double gbps = seen.isActive() && !seen.isVirtualFunction() ? seen.rate() : 0;
        return new KnownPort(
                device,
                port,
                Math.max(bestGbps, gbps),
                downs,
                briefDowns,
                failures,
                linkDowns,
                uncabled && seen.isDown(),
                answeredBy);
    }

    public KnownPort withDown(Instant now) {
        LinkDowns counted = linkDowns == null ? null : linkDowns.plusOne();
        return new KnownPort(
                device, port, bestGbps, with(downs, now), briefDowns, failures, counted, false, answeredBy);
    }

    public KnownPort withUp(Instant now) {
        if (downs.isEmpty() || now.getEpochSecond() - downs.getLast() > BRIEF.toSeconds()) {
            return this;
        }
        List<Long> brief = with(briefDowns, Instant.ofEpochSecond(downs.getLast()));
        return new KnownPort(device, port, bestGbps, downs, brief, failures, linkDowns, false, answeredBy);
    }

    public KnownPort withFailure(Instant now) {
        return new KnownPort(
                device, port, bestGbps, downs, briefDowns, with(failures, now), linkDowns, uncabled, answeredBy);
    }

    public KnownPort with(LinkDowns reading) {
        boolean isUncabled = uncabled && (linkDowns == null || !reading.showsLinkAfterReload(linkDowns));
        return new KnownPort(device, port, bestGbps, downs, briefDowns, failures, reading, isUncabled, answeredBy);
    }

    public KnownPort withAnswersFrom(List<String> kinds) {
        List<String> all = Stream.concat(answeredBy.stream(), kinds.stream())
                .distinct()
                .limit(MAX_ANSWERERS)
                .toList();
        return new KnownPort(device, port, bestGbps, downs, briefDowns, failures, linkDowns, uncabled, all);
    }

    /** Returns how often the link has gone down between the stored reading and this one. */
    public long downsUntil(LinkDowns reading) {
        return linkDowns == null ? 0 : reading.since(linkDowns);
    }

    /** Adds flaps that nobody saw. They are dated when they were found. */
    public KnownPort withUnseenDowns(long count, Instant now) {
        Stream<Long> unseen = Stream.generate(now::getEpochSecond).limit(Math.min(count, MAX_EVENTS));
        return new KnownPort(
                device, port, bestGbps, with(downs, unseen, now), briefDowns, failures, linkDowns, false, answeredBy);
    }

    /** Returns whether it is worth remembering while its device is missing. */
    boolean hasHistory(Instant now) {
        return bestGbps > 0
                || !recent(downs, now).isEmpty()
                || !recent(failures, now).isEmpty();
    }

    private static List<Long> with(List<Long> times, Instant now) {
        return with(times, Stream.of(now.getEpochSecond()), now);
    }

    private static List<Long> with(List<Long> times, Stream<Long> more, Instant now) {
        List<Long> all =
                new ArrayList<>(recent(Stream.concat(times.stream(), more).toList(), now));
        // A storm must not push out the earlier events, so those go that follow another most closely.
        while (all.size() > MAX_EVENTS) {
            int closest = IntStream.range(1, all.size() - 1)
                    .boxed()
                    .min(Comparator.comparingLong(index -> all.get(index) - all.get(index - 1)))
                    .orElseThrow();
            all.remove(closest);
        }
        return List.copyOf(all);
    }

    /** A clock that has been set back leaves times in the future, which do not count. */
    public static List<Long> recent(List<Long> times, Instant now) {
        long last = now.getEpochSecond();
        return times.stream()
                .filter(time -> time <= last && time > last - RECENT.toSeconds())
                .sorted()
                .toList();
    }
}
