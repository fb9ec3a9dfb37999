package io.verbs4j.tools.host;

import io.verbs4j.tools.support.Deadline;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A port's counters of errors, retransmissions and congestion.
 *
 * @param port the port's directory in sysfs
 * @param ofHost whether that is the host's sysfs, which a pod has mounted beside its own
 */
public record PortCounters(Path port, boolean ofHost) {
    /** A pod with its own network sees no counters of a shared device, so it may have the host's sysfs here. */
    private static final Path HOST_SYSFS = Path.of("/host/sys");

    /** This is all that the host's sysfs tells of an Ethernet cable. */
    private static final String CRC_ERRORS = "rx_crc_errors";

    /** Each driver has its own names in {@code hw_counters}, so counters are chosen by parts of their names. */
    private static final Pattern TROUBLE = Pattern.compile(
            "_err|discard|drop|retr|seq|duplicate|timeout|nak|rnr|out_of|link_down|cnp|ecn|slow_restart|icrc|xmit_wait|pause|unresponsive|impaired");

    /** These count the times that a link went down or was retrained. */
    private static final Pattern FLAP = Pattern.compile("link_downed|link_error_recovery|link_down_events(_phy)?");

    /** Only the port's own cable or transceiver makes these grow. */
    private static final Pattern OWN_ERROR = Pattern.compile(
            "symbol_error|local_link_integrity_errors|excessive_buffer_overrun_errors|rx_symbol_err_phy");

    /** These count damaged packets, which a switch may have passed on from another link. */
    private static final Pattern DAMAGED_PACKET = Pattern.compile(
            "port_rcv_errors|.*icrc.*|rx_crc_errors_phy|rx_fcs_err_frames|(port\\.)?rx_crc_errors(\\.nic)?");

    private static final Pattern CONGESTION = Pattern.compile("cnp|ecn|xmit_wait|pause");

    private static final Pattern LOSS = Pattern.compile("discard|drop|retr|seq|duplicate|timeout|slow_restart");

    /** Only ethtool has these counts of pause frames, bad packets and lost links. The names are those of mlx5, bnxt_en and ice. */
    private static final Pattern OF_INTERFACE = Pattern.compile(
            "[rt]x_(pause_ctrl_phy|prio[0-7]_pause)|rx_symbol_err_phy|rx_crc_errors_phy|link_down_events(_phy)?|rx_fcs_err_frames|rx_crc_errors\\.nic|port\\.rx_crc_errors");

    /** InfiniBand's error counters are narrow, and stop at their maximum. These are their widths in bits. */
    private static final Map<String, Integer> WIDTHS = Map.of(
            "symbol_error",
            16,
            "link_error_recovery",
            8,
            "link_downed",
            8,
            "port_rcv_errors",
            16,
            "port_xmit_discards",
            16,
            "local_link_integrity_errors",
            4,
            "excessive_buffer_overrun_errors",
            4);

    /** Finds the counters of a port, given where sysfs is mounted. */
    public static PortCounters of(Path sys, String device, int port) {
        return of(sys, HOST_SYSFS, device, port);
    }

    static PortCounters of(Path sys, Path hostSys, String device, int port) {
        Path own = Linux.rdmaDevices(sys).resolve(device);
        Path hosts = Linux.rdmaDevices(hostSys).resolve(device);
        String ofPort = "ports/" + port;
        boolean ofHost = Files.isDirectory(hosts)
                && Stream.of("/counters", "/hw_counters").noneMatch(name -> Files.exists(own.resolve(ofPort + name)))
                && Linux.read(hosts.resolve("node_guid")).equals(Linux.read(own.resolve("node_guid")));
        return new PortCounters((ofHost ? hosts : own).resolve(ofPort), ofHost);
    }

    /** Returns the present values that are not zero, sorted by name. */
    public Map<String, Long> read() {
        Map<String, Long> values = readAll();
        values.values().removeIf(value -> value == 0);
        return values;
    }

    /** Is like {@link #read}, but includes the counters that are zero. */
    public Map<String, Long> readAll() {
        Map<String, Long> values = new TreeMap<>();
        for (Path directory : List.of(port.resolve("counters"), port.resolve("hw_counters"))) {
            for (String name : Linux.list(directory)) {
                if (TROUBLE.matcher(name).find()) {
                    Linux.readNumber(directory.resolve(name)).ifPresent(value -> values.put(name, value));
                }
            }
        }
        for (String netdev : interfaces()) {
            if (ofHost) {
                // ethtool reaches only the pod's own interfaces.
                Linux.readNumber(port.resolve("../../device/net/" + netdev + "/statistics/" + CRC_ERRORS)
                                .normalize())
                        .ifPresent(value -> values.merge(CRC_ERRORS, value, Long::sum));
            } else {
                InterfaceCounters.read(netdev, OF_INTERFACE)
                        .forEach((name, value) -> values.merge(name, value, Long::sum));
            }
        }
        return values;
    }

    /** The path is ports/N under the device, whose PCI device lists its interface. A bond's other members have no RDMA device of their own. */
    private Set<String> interfaces() {
        Path own = port.resolve("../../device/net").normalize();
        Set<String> names = new TreeSet<>(Linux.list(own));
        for (String netdev : Linux.list(own)) {
            Path bond = own.resolve(netdev + "/master");
            Stream.of(Linux.read(bond.resolve("bonding/slaves")).split(" ", -1))
                    .filter(member -> !member.isEmpty()
                            && Linux.list(bond.resolve("lower_" + member + "/device/infiniband"))
                                    .isEmpty())
                    .forEach(names::add);
        }
        return names;
    }

    /** Returns the counts of lost links among those of {@link #readAll}. A pod may see only the kernel's own, of an Ethernet card's interface. */
    public Map<String, Long> linkDowns(Map<String, Long> all, boolean ethernet) {
        Map<String, Long> counts = new TreeMap<>(all);
        counts.keySet().removeIf(name -> !name.startsWith("link_down"));
        Path own = port.resolve("../../device/net").normalize();
        List<String> netdevs = ethernet ? Linux.list(own) : List.of();
        // Further interfaces stand for virtual functions, which come and go.
        if (netdevs.size() == 1) {
            Linux.readNumber(own.resolve(netdevs.getFirst() + "/carrier_down_count"))
                    .ifPresent(count -> counts.put("carrier_down_count", count));
        }
        return counts;
    }

    /** Waits, and returns the Gb/s that the port carried meanwhile in its busier direction. It is 0 where the counters are hidden. */
    public double gigabitsDuring(Duration time) {
        long start = System.nanoTime();
        long sent = bytesSent().orElse(0);
        long received = bytesReceived().orElse(0);
        for (Deadline end = Deadline.after(time);
                !end.hasPassed() && !Thread.currentThread().isInterrupted(); ) {
            LockSupport.parkNanos(end.left().toNanos());
        }
        long bytes = Math.max(bytesSent().orElse(0) - sent, bytesReceived().orElse(0) - received);
        return (double) bytes * Byte.SIZE / (double) (System.nanoTime() - start);
    }

    /** Returns nothing where the counters are hidden. */
    public OptionalLong bytesSent() {
        return bytes("port_xmit_data", "tx_bytes");
    }

    public OptionalLong bytesReceived() {
        return bytes("port_rcv_data", "rx_bytes");
    }

    /** The standard counters of data count words of four bytes. An EFA has only its own, which count bytes. */
    private OptionalLong bytes(String standard, String ofEfa) {
        OptionalLong words = Linux.readNumber(port.resolve("counters/" + standard));
        return words.isPresent()
                ? OptionalLong.of(words.getAsLong() * Integer.BYTES)
                : Linux.readNumber(port.resolve("hw_counters/" + ofEfa));
    }

    /** Returns whether these, which include the ones that are zero, would show a bad cable. */
    static boolean showCableErrors(Map<String, Long> all, boolean ethernet) {
        return ethernet
                ? all.keySet().stream()
                        .anyMatch(name -> name.equals(CRC_ERRORS)
                                || (isPhysical(name)
                                        && OF_INTERFACE.matcher(name).matches()))
                : all.containsKey("symbol_error");
    }

    /** Returns the counters that grew between two readings, each with its increase. */
    public static Map<String, Long> growth(Map<String, Long> earlier, Map<String, Long> later) {
        Map<String, Long> grown = new TreeMap<>(later);
        grown.replaceAll((name, value) -> value - earlier.getOrDefault(name, 0L));
        grown.values().removeIf(increase -> increase <= 0);
        return grown;
    }

    /** Returns whether only a bad cable, transceiver or port makes it grow. */
    public static boolean isPhysical(String name) {
        return isFlap(name) || isOwnError(name) || isDamagedPacket(name);
    }

    /** Returns whether it counts packets that may have been damaged anywhere on their way. */
    public static boolean isDamagedPacket(String name) {
        return DAMAGED_PACKET.matcher(name).matches();
    }

    public static boolean isFlap(String name) {
        return FLAP.matcher(name).matches();
    }

    /** Returns whether it counts errors that can have arisen only on this port's link. */
    public static boolean isOwnError(String name) {
        return OWN_ERROR.matcher(name).matches();
    }

    public static boolean isLoss(String name) {
        return LOSS.matcher(name).find();
    }

    public static boolean isCongestion(String name) {
        return CONGESTION.matcher(name).find();
    }

    public static boolean isAtMaximum(String name, long value) {
        Integer bits = WIDTHS.get(name);
        return bits != null && value == (1L << bits) - 1;
    }

    /** Lists the counters that pass a test of their names, as in "symbol_error +7", with this text before each value. */
    public static String describe(Map<String, Long> counters, Predicate<String> names, String sign) {
        return counters.entrySet().stream()
                .filter(counter -> names.test(counter.getKey()))
                .map(counter -> counter.getKey() + " " + sign + counter.getValue())
                .collect(Collectors.joining(", "));
    }
}
