package io.verbs4j.tools.host;

import io.verbs4j.Device;
import io.verbs4j.DeviceAttributes;
import io.verbs4j.GidEntry;
import io.verbs4j.LinkLayer;
import io.verbs4j.Port;
import io.verbs4j.PortAttributes;
import io.verbs4j.PortState;
import io.verbs4j.VerbsException;
import io.verbs4j.tools.support.Documents;
import io.verbs4j.tools.support.DriverTask;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Takes the {@link Inventory} of this host, from libibverbs and sysfs.
 *
 * @param sys where sysfs is mounted
 */
public record InventoryReader(Path sys, Selection selection) {
    /** Reads a text such as "400 Gb/sec (4X NDR)". Old kernels give no name for SDR. */
    private static final Pattern RATE = Pattern.compile("\\(([0-9]{1,2})X ?(\\w*)\\)");

    private static final int IFF_UP = 1;

    /** Returns whether the kernel or libibverbs knows of a device, usable or not. */
    public static boolean seesAnyDevice(Path sys) {
        try {
            return !Linux.list(Linux.rdmaDevices(sys)).isEmpty()
                    || !Device.names().isEmpty();
        } catch (VerbsException noLibrary) {
            return false;
        }
    }

    /** Opens and queries every selected device, all at once. It ends even if a driver does not answer. */
    public Inventory take() {
        // sysfs also lists the devices for which libibverbs has no provider or no device node.
        Set<String> names = new TreeSet<>(Comparator.comparing(InventoryReader::sortKey));
        names.addAll(Linux.list(Linux.rdmaDevices(sys)));
        try {
            names.addAll(Device.names());
            if (names.isEmpty()) {
                Device.openFirst().close(); // This throws an exception that says why there is no device.
            }
        } catch (VerbsException failure) {
            List<Inventory.Unusable> unusable = names.stream()
                    .map(name -> new Inventory.Unusable(
                            name, "The kernel has it, but libibverbs does not work here.", false))
                    .toList();
            return inventory(List.of(), unusable, String.valueOf(failure.getMessage()), List.of());
        }
        names.addAll(selection.wanted());
        List<Inventory.LeftOut> leftOut = new ArrayList<>();
        Map<String, DriverTask<PortSurvey<PortInfo>>> surveys = new LinkedHashMap<>();
        OffNetworkDevices offNetwork = new OffNetworkDevices(sys);
        for (String name : names) {
            selection
                    .whyLeftOut(name)
                    .map(reason -> new Inventory.LeftOut(name, reason, true, false))
                    .or(() -> offNetwork
                            .whyLeftOut(name)
                            .map(reason -> new Inventory.LeftOut(name, reason, false, false)))
                    .ifPresentOrElse(
                            leftOut::add,
                            () -> surveys.put(
                                    name,
                                    new DriverTask<>(name, Duration.ZERO, () -> PortSurvey.of(name, this::read))));
        }
        return collect(surveys, leftOut);
    }

    private Inventory collect(Map<String, DriverTask<PortSurvey<PortInfo>>> surveys, List<Inventory.LeftOut> leftOut) {
        List<PortInfo> ports = new ArrayList<>();
        List<Inventory.Unusable> unusable = new ArrayList<>();
        surveys.forEach((name, task) -> {
            try {
                PortSurvey<PortInfo> survey = task.awaitAmong(List.copyOf(surveys.values()));
                ports.addAll(survey.ports());
                if (survey.failure() != null) {
                    unusable.add(new Inventory.Unusable(
                            name, String.valueOf(survey.failure().getMessage()), false));
                }
            } catch (DriverTask.StuckException stuck) {
                unusable.add(new Inventory.Unusable(name, String.valueOf(stuck.getMessage()), true));
            }
        });
        String problem = !ports.isEmpty()
                ? ""
                : !surveys.isEmpty()
                        ? "No RDMA device can be opened here."
                        : leftOut.stream()
                                .map(Inventory.LeftOut::sentence)
                                .collect(Collectors.joining(" ", "No supported RDMA device is left to check. ", ""));
        return inventory(ports, unusable, problem, leftOut);
    }

    private Inventory inventory(
            List<PortInfo> ports, List<Inventory.Unusable> unusable, String problem, List<Inventory.LeftOut> leftOut) {
        return new Inventory(
                Inventory.KIND,
                Documents.VERSION,
                ports,
                unusable,
                problem,
                NodeName.ofThisHost(),
                machineModel(),
                leftOut);
    }

    private String machineModel() {
        return Linux.read(sys.resolve("class/dmi/id/product_name"));
    }

    /** Pads each number with zeros, so that mlx5_2 sorts before mlx5_10. */
    private static String sortKey(String name) {
        return Pattern.compile("[0-9]+")
                        .matcher(name)
                        .replaceAll(digits ->
                                "0".repeat(Math.max(0, 8 - digits.group().length())) + digits.group())
                + name;
    }

    /** Queries one port of an open device. */
    public PortInfo read(Port port) {
        String name = port.device().name();
        DeviceAttributes card = port.device().attributes();
        PortAttributes link = port.attributes();
        boolean efa = card.srd().isPresent();
        boolean ethernet = link.linkLayer() == LinkLayer.ETHERNET && !efa;
        boolean infiniband = !ethernet && !efa;
        Path device = Linux.rdmaDevices(sys).resolve(name);
        Path directory = device.resolve("ports/" + port.number());
        List<GidEntry> gids = port.gids();
        int preferred = port.preferredGid().map(GidEntry::index).orElse(-1);
        List<String> netdevs = netdevs(device, port.number(), gids);
        Path interfaces = sys.resolve("class/net");
        Matcher rate = RATE.matcher(Linux.read(directory.resolve("rate")));
        boolean hasRate = rate.find();
        String model = Linux.read(device.resolve("hca_type"));
        Map<String, Long> counters = PortCounters.of(sys, name, port.number()).readAll();
        boolean countersHidden =
                efa ? counters.isEmpty() : card.kernelBypass() && !PortCounters.showCableErrors(counters, ethernet);
        counters.values().removeIf(value -> value == 0);
        // An Ethernet interface that is not set up has its link taken down on purpose.
        boolean wanted = !ethernet
                || netdevs.stream()
                        .anyMatch(netdev -> (hexadecimal(interfaces.resolve(netdev + "/flags")) & IFF_UP) != 0);
        return new PortInfo(
                name,
                port.number(),
                formatGuid(card.nodeGuid()),
                card.firmwareVersion(),
                link.state().name().toLowerCase(Locale.ROOT),
                efa ? PortInfo.EFA : ethernet ? PortInfo.ETHERNET : PortInfo.INFINIBAND,
                link.gigabitsPerSecond(),
                link.lid(),
                link.activeMtu().bytes(),
                netdevs,
                netdevs.stream()
                        .flatMap(netdev -> Bond.roleOf(interfaces.resolve(netdev)).stream())
                        .findFirst()
                        .orElse(""),
                card.numaNode().orElse(-1),
                gids.stream()
                        .map(gid -> GidInfo.of(gid, gid.index() == preferred, efa))
                        .toList(),
                model.isEmpty() ? String.format(Locale.ROOT, "%04x:%04x", card.vendorId(), card.partId()) : model,
                Linux.read(device.resolve("board_id")),
                !infiniband || gids.isEmpty()
                        ? ""
                        : formatGuid(gids.getFirst().gid().low()),
                Linux.read(directory.resolve("phys_state")).replaceFirst("^[0-9]+: ", ""),
                hasRate ? Integer.parseInt(rate.group(1)) : 0,
                !hasRate ? "" : rate.group(2).isEmpty() ? "SDR" : rate.group(2),
                hexadecimal(directory.resolve("sm_lid")),
                infiniband ? partitions(directory.resolve("pkeys")) : List.of(),
                PcieLink.of(device.resolve("device")).orElse(null),
                netdevs.stream()
                        .filter(_ -> ethernet && card.kernelBypass())
                        .flatMap(netdev -> Bond.under(interfaces, netdev, name).stream())
                        .findFirst()
                        .orElse(null),
                !card.kernelBypass(),
                counters,
                countersHidden,
                link.state() == PortState.DOWN
                        && wanted
                        && counters.keySet().stream().anyMatch(PortCounters::isFlap),
                ethernet && !Collections.disjoint(netdevs, DefaultRoute.interfaces()),
                new PciePlacement(sys).isBesideGpu(name),
                driverOf(device),
                efa ? EfaInfo.of(card.supportsReads(), card.supportsWrites(), machineModel()) : null);
    }

    /** A driver that came with the kernel has no version of its own. */
    private String driverOf(Path device) {
        return Linux.read(device.resolve("device/uevent"))
                .lines()
                .filter(line -> line.startsWith("DRIVER="))
                .map(line -> {
                    String name = line.substring("DRIVER=".length());
                    String version = Linux.read(sys.resolve("module/" + name + "/version"));
                    return name + (version.isEmpty() ? " of Linux " + System.getProperty("os.version") : " " + version);
                })
                .findFirst()
                .orElse("");
    }

    /**
     * A RoCE GID names its interface. An IPoIB interface is listed under the PCI device, and its dev_port is the port's
     * number counted from 0.
     */
    private static List<String> netdevs(Path device, int port, List<GidEntry> gids) {
        Path interfaces = device.resolve("device/net");
        return Stream.concat(
                        gids.stream().flatMap(gid -> gid.netdev().stream()),
                        Linux.list(interfaces).stream()
                                .filter(name -> Linux.read(interfaces.resolve(name + "/dev_port"))
                                        .equals(Integer.toString(port - 1))))
                .distinct()
                .toList();
    }

    /** Each slot costs a command to the firmware, so this stops after a run of empty slots. */
    private static List<PortInfo.Partition> partitions(Path table) {
        List<PortInfo.Partition> partitions = new ArrayList<>();
        for (int index = 0, empty = 0; empty < 4; index++) {
            int key = hexadecimal(table.resolve(Integer.toString(index)));
            // The top bit says only whether the port is a full member.
            empty = (key & 0x7fff) == 0 ? empty + 1 : 0;
            if (empty == 0) {
                partitions.add(new PortInfo.Partition(index, String.format(Locale.ROOT, "0x%04x", key)));
            }
        }
        return partitions;
    }

    private static int hexadecimal(Path file) {
        String text = Linux.read(file);
        return text.matches("0x\\p{XDigit}{1,7}") ? Integer.decode(text) : 0;
    }

    /** Writes four groups of four hexadecimal digits, as {@code ibv_devinfo} does. */
    private static String formatGuid(long guid) {
        return HexFormat.of().toHexDigits(guid).replaceAll("(....)(?!$)", "$1:");
    }
}
