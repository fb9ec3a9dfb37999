package io.verbs4j.perf.verify;

import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Decimals;
import io.verbs4j.perf.support.Documents;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The output of {@code verify --json}. Its components are the keys, in their order. */
public record VerifyDocument(
        String kind, int formatVersion, boolean passed, List<FindingEntry> findings, List<RailEntry> rails) {
    private static final int DECIMALS = 6;

    /** The status is {@code pass}, {@code warn} or {@code fail}. */
    public record FindingEntry(String status, String check, String detail) {}

    /** One side's port, with the growth of its error counters. */
    public record PortEntry(String device, int port, Map<String, Long> counters) {}

    /** A figure is left out if its check failed or never ran. */
    public record RailEntry(
            String rail,
            boolean passed,
            PortEntry local,
            PortEntry remote,
            @Nullable BigDecimal writeGbps,
            @Nullable BigDecimal readGbps,
            @Nullable BigDecimal writeUsec,
            @Nullable BigDecimal readUsec,
            List<FindingEntry> findings) {}

    public static VerifyDocument of(Verdict verdict) {
        return new VerifyDocument(
                "verify",
                Documents.VERSION,
                verdict.passed(),
                entries(verdict.findings()),
                verdict.rails().stream().map(VerifyDocument::entry).toList());
    }

    private static RailEntry entry(RailResult result) {
        Rail.Shared rail = result.rail();
        Figures figures = result.figures();
        return new RailEntry(
                rail.name(),
                result.passed(),
                new PortEntry(rail.ours().device(), rail.ours().port(), result.ourCounters()),
                new PortEntry(rail.theirs().device(), rail.theirs().port(), result.theirCounters()),
                rounded(figures.writeGbps()),
                rounded(figures.readGbps()),
                rounded(figures.writeUsec()),
                rounded(figures.readUsec()),
                entries(result.findings()));
    }

    private static @Nullable BigDecimal rounded(@Nullable Double figure) {
        return figure == null ? null : Decimals.rounded(figure, DECIMALS);
    }

    private static List<FindingEntry> entries(List<Finding> findings) {
        return findings.stream()
                .map(each ->
                        new FindingEntry(each.status().name().toLowerCase(Locale.ROOT), each.check(), each.detail()))
                .toList();
    }
}
