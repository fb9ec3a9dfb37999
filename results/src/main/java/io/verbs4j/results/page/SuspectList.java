package io.verbs4j.results.page;

import io.verbs4j.check.model.CheckRun;
import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.PortResult;
import io.verbs4j.check.verify.Traffic;
import io.verbs4j.results.compare.Comparison;
import io.verbs4j.tools.host.PortInfo;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Draws each suspect with its evidence, and the commands that show its fault with {@code ib_write_bw} alone. */
record SuspectList(CheckRun result, @Nullable Comparison changes, Map<String, String> loadOptions) {
    private static final List<String> GPU_OPTIONS = List.of("--use_cuda", "--use_rocm");

    /** With more suspects than this, the rest start closed, so that the grid is not far down the page. */
    private static final int MAX_OPEN = 5;

    private static final int MAX_SHOWN = 20;
    private static final Pattern PLAIN_WORD = Pattern.compile("[\\w.:/=-]+");

    String draw() {
        Map<String, PortResult> typical = typicalOfEachRail();
        List<String> drawn = new ArrayList<>();
        // The ports of a host that failed their tests together share one text.
        result.allFindings().stream()
                .filter(finding -> finding.isFault() || finding.status() == Finding.Status.FAIL)
                .collect(Collectors.groupingBy(result::headline, LinkedHashMap::new, Collectors.toList()))
                .forEach((text, findings) -> drawn.add(Html.details(
                        (changes != null && findings.stream().anyMatch(changes::isNew) ? "NEW · " : "") + text,
                        drawn.size() < MAX_OPEN,
                        evidenceOf(findings.getFirst(), typical))));
        int shown = Math.min(drawn.size(), MAX_SHOWN);
        return "<div class=\"suspects\">\n" + String.join("", drawn.subList(0, shown))
                + (shown == drawn.size()
                        ? ""
                        : Html.details(
                                (drawn.size() - shown) + " more",
                                false,
                                String.join("", drawn.subList(shown, drawn.size()))))
                + "</div>\n";
    }

    /** Returns the healthy port with the median bandwidth of each rail. */
    private Map<String, PortResult> typicalOfEachRail() {
        return result.ports()
                .filter(port -> port.state() == PortResult.State.PASSED)
                .sorted(Comparator.comparingDouble(port -> port.best().writeGbps()))
                .collect(Collectors.groupingBy(
                        PortResult::rail,
                        Collectors.collectingAndThen(Collectors.toList(), ports -> ports.get(ports.size() / 2))));
    }

    /** A port is held against a typical one of its rail, or in {@code verify} against the other host's. */
    private String evidenceOf(Finding finding, Map<String, PortResult> typical) {
        List<PortResult> ports = result.portsOf(finding.subject());
        if (ports.isEmpty()) {
            return Html.element("p", "No port has figures that belong to this.");
        }
        PortResult port = Collections.max(ports, Comparator.comparing(PortResult::state));
        Optional<PortResult> reference = result.tests() != null
                ? Optional.ofNullable(typical.get(port.rail()))
                : result.ports()
                        .filter(other -> !other.host.equals(port.host)
                                && (port.rail().isEmpty()
                                        ? other.device.equals(port.device)
                                        : other.rail().equals(port.rail())))
                        .findFirst();
        return PortTable.draw(Stream.concat(Stream.of(port), reference.stream()).toList(), port)
                + port.failure()
                        .map(PortResult.Failure::partner)
                        .or(() -> reference)
                        .map(partner -> commands(port, partner))
                        .orElse("");
    }

    private String commands(PortResult port, PortResult partner) {
        return "<table class=\"commands\">\n" + command("First, on " + partner.host, partner, port, List.of())
                + command(
                        "Then, on " + port.host,
                        port,
                        partner,
                        partner.host.startsWith("-") ? List.of("--", partner.host) : List.of(partner.host))
                + "</table>\n"
                + GPU_OPTIONS.stream()
                        .filter(option -> "closest".equals(loadOptions.get(option)))
                        .map(option -> Html.element(
                                "p",
                                "The run used GPU memory. Add " + option
                                        + " with the number of the GPU that is closest to each port."))
                        .findFirst()
                        .orElse("");
    }

    /** Both sides post, as they do in the run. */
    private String command(String where, PortResult port, PortResult other, List<String> operands) {
        Traffic usual = Traffic.DEFAULT;
        Map<String, String> options = new LinkedHashMap<>(Map.of("-d", port.device));
        options.put("-i", Integer.toString(port.info().map(PortInfo::port).orElse(1)));
        port.info()
                .ifPresent(info -> options.put(
                        "-q",
                        Integer.toString(
                                usual.queuePairsBetween(info, other.info().orElse(info)))));
        options.put("-s", Integer.toString(usual.messageSize()));
        options.putAll(loadOptions);
        GPU_OPTIONS.forEach(option -> options.remove(option, "closest"));
        boolean writes = Stream.of(port, other)
                .allMatch(end -> end.info().map(PortInfo::hasWrites).orElse(true));
        if (!writes) {
            options.remove("-s"); // A send on EFA is one packet, which is the tool's default there.
        }
        List<String> words = new ArrayList<>(List.of(writes ? "ib_write_bw" : "ib_send_bw"));
        options.forEach((name, value) -> words.addAll(List.of(name, value)));
        words.addAll(List.of("-D", "5", "-b", "--report-both", "--report_gbits"));
        words.addAll(operands);
        return "<tr>" + Html.element("td", where) + "<td>"
                + Html.element("code", words.stream().map(SuspectList::quoted).collect(Collectors.joining(" ")));
    }

    private static String quoted(String word) {
        return PLAIN_WORD.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
