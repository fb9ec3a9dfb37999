package io.verbs4j.perf.verify;

import io.verbs4j.perf.export.CheckSummary;
import io.verbs4j.perf.export.CheckSummary.DeviceFigures;
import io.verbs4j.perf.host.Inventory;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Puts the verdict of {@code verify} into the form that is exported. A rail is filed under its port on this host. */
public final class VerifySummary {
    private VerifySummary() {}

    public static CheckSummary of(Verdict verdict) {
        Both<Inventory> inventories = verdict.inventories();
        if (inventories == null) {
            return CheckSummary.notChecked(verdict.findings().getFirst().detail());
        }
        Inventory ours = inventories.at(verdict.side());
        List<CheckSummary.Check> checks = new ArrayList<>();
        Map<String, DeviceFigures> figures = new LinkedHashMap<>();
        // These may be about either host, and their texts say which.
        verdict.findings().forEach(finding -> checks.add(new CheckSummary.Check("", "", finding)));
        for (RailJudgement rail : verdict.rails()) {
            String device = rail.ports().at(verdict.side()).device();
            rail.findings().forEach(finding -> checks.add(new CheckSummary.Check(ours.host(), device, finding)));
            figures.merge(device, figuresOf(rail.figures(), verdict.side(), ours.host(), device), DeviceFigures::best);
        }
        return new CheckSummary(
                verdict.status(),
                verdict.lastLine(),
                checks,
                Map.of(ours.host(), ours),
                List.copyOf(figures.values()),
                List.of());
    }

    private static DeviceFigures figuresOf(Figures figures, Side side, String host, String device) {
        boolean client = side == Side.CLIENT;
        return new DeviceFigures(
                host,
                device,
                Objects.requireNonNullElse(client ? figures.writeGbps() : figures.reverseWriteGbps(), 0.0),
                Objects.requireNonNullElse(client ? figures.readGbps() : figures.reverseReadGbps(), 0.0),
                Objects.requireNonNullElse(figures.writeUsec(), 0.0),
                Objects.requireNonNullElse(figures.readUsec(), 0.0));
    }
}
