package io.verbs4j.check.verify;

import io.verbs4j.check.verify.RailMeasurement.Remark;
import io.verbs4j.tools.support.Phrases;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Splits rails into groups that both hosts can load at once, so that a host's limit is never taken for a slow rail. */
final class RailTurns {
    private final Both<Offer> offers;
    private final List<List<Rail>> groups = new ArrayList<>();
    private final List<Remark> reasons = new ArrayList<>();

    RailTurns(Both<Offer> offers, List<Rail> rails, ToLongFunction<Rail> pinnedBytes) {
        this.offers = offers;
        long bytesPerRail = rails.stream().mapToLong(pinnedBytes).max().orElse(1);
        int atOnce = Math.min(
                railsAtOnce(Side.CLIENT, rails.size(), bytesPerRail),
                railsAtOnce(Side.SERVER, rails.size(), bytesPerRail));
        for (Rail rail : rails) {
            groups.stream()
                    .filter(group -> group.size() < atOnce
                            && !sharesGpu(Side.CLIENT, rail, group)
                            && !sharesGpu(Side.SERVER, rail, group)
                            && !sharesWire(rail, group))
                    .findFirst()
                    .ifPresentOrElse(group -> group.add(rail), () -> groups.add(new ArrayList<>(List.of(rail))));
        }
        for (Side side : Side.values()) {
            if (rails.stream().anyMatch(rail -> sharesGpu(side, rail, rails))) {
                reasons.add(new Remark(
                        side,
                        "GPUs",
                        "Rails that share a GPU took turns, since its PCIe link may not carry them all at once. With"
                                + " enough GPUs, 'closest' in place of a GPU's number gives each rail its own."));
            }
        }
    }

    List<List<Rail>> groups() {
        return groups;
    }

    /** Returns why the rails take turns, or nothing if they all run at once. */
    List<Remark> reasons() {
        return List.copyOf(reasons);
    }

    private int railsAtOnce(Side side, int rails, long bytesPerRail) {
        Offer offer = offers.at(side);
        int byCores = offer.railsThatCoresAllow();
        int allowed = Math.min(byCores, offer.railsThatMemoryAllows(bytesPerRail));
        if (allowed < rails) {
            String limit = allowed == byCores
                    ? "The process has " + Phrases.count(offer.cores(), "core")
                    : "The process may lock only " + offer.lockableMebibytes() + " MiB of memory";
            reasons.add(new Remark(
                    side,
                    allowed == byCores ? "cores" : "locked memory",
                    limit + ", so the " + rails + " rails took turns, " + allowed
                            + " at a time. Give it more to load them all at once."));
        }
        return allowed;
    }

    /** A card and its virtual functions would each get a part of their one link. */
    private static boolean sharesWire(Rail rail, List<Rail> others) {
        return others.stream()
                .anyMatch(other -> Stream.of(Side.values())
                        .anyMatch(side -> other.ports
                                .at(side)
                                .wire()
                                .equals(rail.ports.at(side).wire())));
    }

    private boolean sharesGpu(Side side, Rail rail, List<Rail> others) {
        Map<String, Integer> gpus = offers.at(side).gpus();
        Integer gpu = gpus.get(rail.ports.at(side).device());
        return gpu != null
                && others.stream()
                        .filter(other -> !other.candidate.equals(rail.candidate))
                        .anyMatch(other ->
                                gpu.equals(gpus.get(other.ports.at(side).device())));
    }
}
