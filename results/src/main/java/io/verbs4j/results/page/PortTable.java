package io.verbs4j.results.page;

import io.verbs4j.check.model.PortFigures;
import io.verbs4j.check.model.PortResult;
import io.verbs4j.tools.host.PcieLink;
import io.verbs4j.tools.host.PortCounters;
import io.verbs4j.tools.host.PortInfo;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists ports with all that a vendor would ask about them. A column in which nothing is known is left out. */
final class PortTable {
    private static final List<String> HEADER = List.of(
            "Port",
            "State",
            "Write, Gb/s",
            "Read, Gb/s",
            "Latency, µs",
            "Link",
            "PCIe",
            "Card",
            "Board",
            "PCI address",
            "LID",
            "Driver",
            "Firmware",
            "GUID",
            "Counters");

    private PortTable() {}

    /** The suspect's figures are those of a test that it failed, if there was one. The other ports have their best. */
    static String draw(List<PortResult> ports, @Nullable PortResult suspect) {
        List<List<String>> rows =
                ports.stream().map(port -> row(port, port.equals(suspect))).toList();
        List<Integer> columns = IntStream.range(0, HEADER.size())
                .filter(column -> rows.stream().anyMatch(row -> !row.get(column).isEmpty()))
                .boxed()
                .toList();
        return Html.table(
                "ports",
                Stream.concat(Stream.of(HEADER), rows.stream())
                        .map(row -> columns.stream().map(row::get).toList())
                        .toList());
    }

    private static List<String> row(PortResult port, boolean isSuspect) {
        PortFigures figures = isSuspect ? port.failedOrBest() : port.best();
        Optional<PortInfo> info = port.info();
        return List.of(
                port.host + " " + port.name(),
                port.state().label,
                ifMeasured(figures.writeGbps()),
                ifMeasured(figures.readGbps()),
                ifMeasured(figures.writeUsec()),
                info.map(known -> known.isUsable() ? known.describeRate() : "It " + known.whyUnusable() + ".")
                        .orElse(""),
                info.filter(known -> known.pcieGbps() > 0)
                        .map(PortInfo::pcie)
                        .map(PcieLink::describePath)
                        .orElse(""),
                info.map(PortInfo::model).orElse(""),
                info.map(PortInfo::board).orElse(""),
                info.map(PortInfo::pcie).map(PcieLink::address).orElse(""),
                info.filter(known -> known.isActive() && known.isInfiniband())
                        .map(known -> Integer.toString(known.lid()))
                        .orElse(""),
                info.map(PortInfo::driver).orElse(""),
                info.map(PortInfo::firmware).orElse(""),
                info.map(PortInfo::guid).orElse(""),
                countersOf(port));
    }

    /** A counter that grew in the run shows its growth, and any other its total. */
    private static String countersOf(PortResult port) {
        return Stream.of(
                        PortCounters.describe(port.growth(), _ -> true, "+"),
                        PortCounters.describe(
                                port.info().map(PortInfo::counters).orElse(Map.of()),
                                name -> !port.growth().containsKey(name),
                                ""))
                .filter(list -> !list.isEmpty())
                .collect(Collectors.joining(", "));
    }

    private static String ifMeasured(double figure) {
        return figure > 0 ? Html.number(figure) : "";
    }
}
