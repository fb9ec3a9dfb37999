package io.verbs4j.check.verify;

import io.verbs4j.check.model.Finding;
import io.verbs4j.check.model.Subject;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Decimals;
import io.verbs4j.tools.support.Phrases;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/**
 * Finds the ports whose figures pass, but are far behind those of ports of the same rate. Each port counts with its best
 * figures, so that one bad partner or one disturbed test does not show.
 */
public final class FigureComparison<P> {
    private static final int MIN_PORTS = 3;
    private static final double LOW_BANDWIDTH = 0.85;

    /** A longer cable or one more switch adds less than this. */
    private static final double HIGH_LATENCY_FACTOR = 2;

    private static final double HIGH_LATENCY_MARGIN_USEC = 3;

    private static final class Best {
        double gbps;
        double usec = Double.POSITIVE_INFINITY;
    }

    private final Map<Double, Map<P, Best>> portsByRate = new LinkedHashMap<>();

    /** Adds a rail that passed. */
    public void add(P port, RailJudgement rail) {
        RailMeasurement measured = rail.measured();
        double rate = rail.ports().client().rate();
        // The figures of a starved process or a software device are those of the CPU.
        if (measured.write() != null
                && rate == rail.ports().server().rate()
                && !rail.ports().client().software()) {
            Best best = portsByRate
                    .computeIfAbsent(rate, _ -> new LinkedHashMap<>())
                    .computeIfAbsent(port, _ -> new Best());
            RailMeasurement.Sum sum = measured.write().sum();
            best.gbps = Math.max(
                    best.gbps,
                    sum != null
                            ? sum.gbps() / sum.rails()
                            : measured.write().pcieShare() > 0
                                    ? rate
                                    : Math.min(rate, measured.write().slower().potential()));
            best.usec =
                    Math.min(best.usec, measured.warnings().isEmpty() ? measured.readUsec() : Double.POSITIVE_INFINITY);
        }
    }

    /** Passes each odd port to the consumer, with a warning that does not name its host. */
    public void forEachOddOne(Function<P, PortInfo> infoOf, BiConsumer<P, Finding> warning) {
        for (Map<P, Best> ports : portsByRate.values()) {
            double gbps = median(ports, best -> best.gbps);
            double usec = median(ports, best -> best.usec);
            ports.forEach((port, best) -> {
                PortInfo info = infoOf.apply(port);
                Subject subject = Subject.ofPort("", info.device(), info.port());
                if (ports.size() >= MIN_PORTS && best.gbps < LOW_BANDWIDTH * gbps) {
                    warning.accept(
                            port,
                            Finding.warn(
                                            "figures",
                                            info.name() + " writes at " + Phrases.gbps(best.gbps)
                                                    + " at best, but ports of its rate reach " + Decimals.plain(gbps)
                                                    + ".",
                                            "Check its PCIe link and its NUMA node.")
                                    .about(subject.withPart("bandwidth")));
                }
                if (ports.size() >= MIN_PORTS
                        && Double.isFinite(best.usec)
                        && best.usec > HIGH_LATENCY_FACTOR * usec + HIGH_LATENCY_MARGIN_USEC) {
                    warning.accept(
                            port,
                            Finding.warn(
                                            "figures",
                                            info.name() + " has a read latency of " + Decimals.plain(best.usec)
                                                    + " usec at best, but ports of its"
                                                    + " rate have " + Decimals.plain(usec)
                                                    + ".",
                                            "Check its route and its host's power settings.")
                                    .about(subject.withPart("latency")));
                }
            });
        }
    }

    private double median(Map<P, Best> ports, ToDoubleFunction<Best> figure) {
        return ports.values().stream()
                .mapToDouble(figure)
                .sorted()
                .skip(ports.size() / 2)
                .findFirst()
                .orElseThrow();
    }
}
