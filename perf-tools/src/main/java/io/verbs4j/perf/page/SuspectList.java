package io.verbs4j.perf.page;

import io.verbs4j.perf.changes.Comparison;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.stored.CheckResult;
import io.verbs4j.perf.stored.PortResult;
import io.verbs4j.perf.verify.Traffic;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Draws each suspect with its evidence, and the commands that show its fault with {@code ib_write_bw} alone. */
record SuspectList(CheckResult result, @Nullable Comparison changes, Map<String, String> loadOptions) {
    /** With more suspects than this, the rest start closed, so that the grid is not far down the page. */
    private static final int MAX_OPEN = 5;

    private static final int MAX_SHOWN = 20;
    private static final Pattern PLAIN_WORD = Pattern.compile("[\\w.:/=-]+");

    String draw() {
        List<CheckResult.Suspect> suspects = result.suspects();
        List<String> drawn = IntStream.range(0, suspects.size())
                .mapToObj(index -> draw(suspects.get(index), index < MAX_OPEN))
                .toList();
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

    private String draw(CheckResult.Suspect suspect, boolean open) {
        PortResult port = suspect.port();
        PortResult partner = suspect.partner();
        return Html.details(
                (changes != null && changes.isNew(suspect) ? "NEW · " : "") + suspect.text(),
                open,
                port == null
                        ? Html.element("p", "No port has figures that belong to this.")
                        : PortTable.draw(
                                        Stream.concat(Stream.of(port), Stream.ofNullable(suspect.reference()))
                                                .toList(),
                                        port)
                                + (partner == null ? "" : commands(port, partner)));
    }

    private String commands(PortResult port, PortResult partner) {
        return "<table class=\"commands\">\n" + command("First, on " + partner.host, partner, port, List.of())
                + command(
                        "Then, on " + port.host,
                        port,
                        partner,
                        partner.host.startsWith("-") ? List.of("--", partner.host) : List.of(partner.host))
                + "</table>\n"
                + ("closest".equals(loadOptions.get("--use_cuda"))
                        ? Html.element(
                                "p",
                                "The run used GPU memory. Add --use_cuda with the number of the GPU that is closest to each port.")
                        : "");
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
        options.remove("--use_cuda", "closest");
        List<String> words = new ArrayList<>(List.of("ib_write_bw"));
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
