package io.verbs4j.perf.verify;

import io.verbs4j.perf.net.ControlChannel;
import io.verbs4j.perf.net.MessageReader;
import io.verbs4j.perf.net.PeerException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The messages of {@code verify}, in the order in which they are exchanged. Each is a list of text fields, in which an
 * empty text stands for one that is absent. Released versions depend on this format.
 */
record VerifyProtocol(ControlChannel channel) {
    private static final String GREETING = "verify 1";
    private static final int MAX_TEXT = 900;
    private static final int MAX_COUNTERS = 40;
    private static final Pattern RAIL = Pattern.compile(
            "([^,]{1,64}),([^,]{1,64}),([0-9]{1,3}),(-1|[0-9]{1,3}),([0-9]{1,6}\\.[0-9]),(256|512|1024|2048|4096)");
    private static final Pattern COUNTER = Pattern.compile("([\\w-]{1,64})=([0-9]{1,18})");

    /** Shortens a text to the length that the peer receives of it. */
    static String shorten(String text) {
        return MessageReader.cut(text, MAX_TEXT);
    }

    /** Returns the one warning of a check that its message has room for. */
    static Optional<String> sentWarning(CheckOutcome.Measured outcome) {
        return outcome.warnings().stream().flatMap(String::lines).findFirst().map(VerifyProtocol::shorten);
    }

    void exchangeGreeting() {
        if (!channel.exchangeStrings(List.of(GREETING)).equals(List.of(GREETING))) {
            throw new PeerException("The peer at " + channel.peer()
                    + " is not running this release's 'verbs4j verify'. Run that on both sides.");
        }
    }

    Criteria exchangeCriteria(Criteria ours) {
        List<String> fields = Stream.<Object>of(
                        ours.percent(), ours.gigabits(), ours.seconds(), ours.rails(), ours.gpu(), ours.ignoreSubnets())
                .map(String::valueOf)
                .toList();
        MessageReader theirs = new MessageReader(channel.exchangeStrings(fields));
        return new Criteria(
                theirs.number(100),
                theirs.number(1e6),
                (int) theirs.number(3600),
                (int) theirs.number(Rail.MAX_RAILS),
                theirs.flag(),
                theirs.flag());
    }

    HostRails exchangeRails(HostRails ours) {
        List<String> fields = new ArrayList<>();
        fields.add(shorten(Objects.requireNonNullElse(ours.whyNone(), "")));
        ours.rails().forEach(rail -> fields.add(encode(rail)));
        List<String> theirs = channel.exchangeStrings(fields);
        List<Rail> rails = theirs.stream()
                .skip(1)
                .limit(Rail.MAX_RAILS)
                .map(VerifyProtocol::decodeRail)
                .toList();
        return new HostRails(rails, rails.isEmpty() ? theirs.getFirst() : null);
    }

    private static String encode(Rail rail) {
        return String.format(
                Locale.ROOT,
                "%s,%s,%d,%d,%.1f,%d",
                rail.network(),
                rail.device(),
                rail.port(),
                rail.gidIndex(),
                rail.gigabits(),
                rail.mtu());
    }

    private static Rail decodeRail(String field) {
        Matcher parts = RAIL.matcher(field);
        if (!parts.matches()) {
            throw PeerException.garbled();
        }
        return new Rail(
                parts.group(1),
                parts.group(2),
                Integer.parseInt(parts.group(3)),
                Integer.parseInt(parts.group(4)),
                Double.parseDouble(parts.group(5)),
                Integer.parseInt(parts.group(6)));
    }

    /** The fields are the failure, the figure and a warning. */
    CheckOutcome exchangeOutcome(CheckOutcome ours) {
        List<String> fields = switch (ours) {
            case CheckOutcome.Measured measured ->
                List.of(
                        "",
                        Double.toString(measured.figure()),
                        sentWarning(measured).orElse(""));
            case CheckOutcome.Failed failed -> List.of(shorten(failed.message()), "0.0", "");
        };
        MessageReader theirs = new MessageReader(channel.exchangeStrings(fields));
        String failure = theirs.text();
        double figure = theirs.number(1e12);
        String warning = theirs.text();
        return failure.isEmpty()
                ? new CheckOutcome.Measured(figure, warning.isEmpty() ? List.of() : List.of(warning))
                : new CheckOutcome.Failed(failure, false);
    }

    Map<String, Long> exchangeCounters(Map<String, Long> ours) {
        List<String> fields = ours.entrySet().stream()
                .limit(MAX_COUNTERS)
                .map(each -> each.getKey() + "=" + each.getValue())
                .toList();
        Map<String, Long> theirs = new TreeMap<>();
        for (String field : channel.exchangeStrings(fields)) {
            Matcher counter = COUNTER.matcher(field);
            if (counter.matches()) {
                theirs.put(counter.group(1), Long.parseLong(counter.group(2)));
            }
        }
        return theirs;
    }
}
