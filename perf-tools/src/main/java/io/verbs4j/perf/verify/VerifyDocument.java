package io.verbs4j.perf.verify;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.Decimals;
import io.verbs4j.perf.support.Documents;
import io.verbs4j.perf.support.MayBeAbsent;
import io.verbs4j.perf.support.RunInfo;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The output of {@code verify --json}. Its components are the keys, in their order. The inventories are left out if the test
 * could not begin.
 */
public record VerifyDocument(
        String kind,
        int formatVersion,
        boolean passed,
        List<Finding> findings,
        List<RailEntry> rails,
        @MayBeAbsent @Nullable Inventory localInventory,
        @MayBeAbsent @Nullable Inventory remoteInventory,
        String verdict,
        @MayBeAbsent @Nullable RunInfo run) {
    private static final int DECIMALS = 6;

    /** One side's port, with the growth of its error counters, and the GPU that held its buffers if one did. */
    public record PortEntry(
            String device,
            int port,
            Map<String, Long> counters,
            @MayBeAbsent @Nullable Integer gpu) {}

    /** A figure is left out if its check failed or never ran. The first release wrote no outcome. */
    public record RailEntry(
            String rail,
            boolean passed,
            PortEntry local,
            PortEntry remote,
            @MayBeAbsent @Nullable BigDecimal writeGbps,
            @MayBeAbsent @Nullable BigDecimal readGbps,
            @MayBeAbsent @Nullable BigDecimal writeUsec,
            @MayBeAbsent @Nullable BigDecimal readUsec,
            List<Finding> findings,
            @MayBeAbsent @Nullable BigDecimal reverseWriteGbps,
            @MayBeAbsent @Nullable BigDecimal reverseReadGbps,
            @MayBeAbsent RailJudgement.@Nullable Outcome outcome) {}

    public static VerifyDocument of(Verdict verdict, RunInfo run) {
        Both<Inventory> inventories = verdict.inventories();
        Side side = verdict.side();
        return new VerifyDocument(
                "verify",
                Documents.VERSION,
                verdict.passed(),
                verdict.findings(),
                verdict.rails().stream().map(rail -> entry(rail, side)).toList(),
                inventories == null ? null : inventories.at(side),
                inventories == null ? null : inventories.at(side.other()),
                verdict.lastLine(),
                run);
    }

    private static RailEntry entry(RailJudgement rail, Side side) {
        Figures figures = rail.figures();
        return new RailEntry(
                rail.name(),
                rail.passed(),
                port(rail, side),
                port(rail, side.other()),
                rounded(figures.writeGbps()),
                rounded(figures.readGbps()),
                rounded(figures.writeUsec()),
                rounded(figures.readUsec()),
                rail.findings(),
                rounded(figures.reverseWriteGbps()),
                rounded(figures.reverseReadGbps()),
                rail.outcome());
    }

    private static PortEntry port(RailJudgement rail, Side side) {
        PortInfo port = rail.ports().at(side);
        RailMeasurement.End end = rail.measured().ends().at(side);
        return new PortEntry(port.device(), port.port(), end.counters(), end.gpu() < 0 ? null : end.gpu());
    }

    private static @Nullable BigDecimal rounded(@Nullable Double figure) {
        return figure == null ? null : Decimals.rounded(figure, DECIMALS);
    }
}
