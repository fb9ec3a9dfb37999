package io.verbs4j.tools.host;

import io.verbs4j.internal.ports.PcieDistance;
import io.verbs4j.tools.support.Decimals;
import io.verbs4j.tools.support.MayBeAbsent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A card's PCIe link. The components are its keys in JSON. A speed is in GT/s, and a figure that sysfs does not show, as in
 * many virtual machines, is 0.
 *
 * @param maxSpeed the most that the card can do, whatever its slot allows
 * @param rootPort the address of the port through which the card reaches host memory; other cards may share it
 * @param rootPortGbps how much payload that port's link carries in each direction
 * @param narrowest the narrowest link on the way to the CPU, if that is narrower than the card's own
 * @param card the address of the card, if this is one of its virtual functions
 */
public record PcieLink(
        String address,
        double speed,
        int width,
        double maxSpeed,
        int maxWidth,
        String rootPort,
        double rootPortGbps,
        @MayBeAbsent @Nullable Bridge narrowest,
        String card) {
    /** The share of a link that packet headers and flow control leave for payload, with 256-byte packets. */
    private static final double PAYLOAD_SHARE = 0.82;

    private static final Pattern LEADING_NUMBER = Pattern.compile("[0-9]{1,3}(\\.[0-9])?");

    /** Hypervisors show made-up bridges with a single lane. */
    private static final int MIN_REAL_WIDTH = 2;

    /** A PCIe link above a card, by the address of its lower end. */
    public record Bridge(String address, double speed, int width) {
        double gbps() {
            return PcieLink.gbps(speed, width);
        }
    }

    /** Reads the link of the device with this directory in sysfs, unless it is not on PCI. */
    static Optional<PcieLink> of(Path device) {
        List<Path> path = PcieDistance.pathFromRootComplex(device);
        if (path.size() < 2) {
            return Optional.empty();
        }
        // A virtual function shows no link of its own.
        Path card = Files.exists(device.resolve("physfn")) ? device.resolve("physfn") : device;
        Path rootPort = path.get(1);
        double own = gbps(speed(card, "current"), width(card, "current"));
        Bridge narrowest = path.subList(1, path.size() - 1).reversed().stream()
                .map(bridge -> new Bridge(
                        String.valueOf(bridge.getFileName()), speed(bridge, "current"), width(bridge, "current")))
                .filter(bridge -> bridge.width >= MIN_REAL_WIDTH && bridge.speed > 0 && bridge.gbps() < own)
                .min(Comparator.comparingDouble(Bridge::gbps))
                .orElse(null);
        return Optional.of(new PcieLink(
                String.valueOf(path.getLast().getFileName()),
                speed(card, "current"),
                width(card, "current"),
                speed(card, "max"),
                width(card, "max"),
                String.valueOf(rootPort.getFileName()),
                gbps(speed(rootPort, "current"), width(rootPort, "current")),
                narrowest,
                card.equals(device) ? "" : addressOf(card)));
    }

    /** Returns the address of the device with this directory in sysfs, or an empty text if it is not on PCI. */
    public static String addressOf(Path device) {
        List<Path> path = PcieDistance.pathFromRootComplex(device);
        return path.size() < 2 ? "" : String.valueOf(path.getLast().getFileName());
    }

    private static double speed(Path device, String which) {
        Matcher number = LEADING_NUMBER.matcher(Linux.read(device.resolve(which + "_link_speed")));
        return number.lookingAt() ? Double.parseDouble(number.group()) : 0;
    }

    private static int width(Path device, String which) {
        long width = Linux.readNumber(device.resolve(which + "_link_width")).orElse(0);
        // A device without a link reports a reserved value, such as 63 or 255.
        return width > 32 ? 0 : (int) width;
    }

    /** Returns the payload of a link of so many GT/s and lanes. */
    public static double gbps(double speed, int width) {
        double lineCode = speed < 8 ? 8.0 / 10 : speed < 64 ? 128.0 / 130 : 242.0 / 256;
        return speed * width * lineCode * PAYLOAD_SHARE;
    }

    /** Returns how much payload the link carries in each direction, or 0 if that is unknown. */
    public double gbps() {
        return gbps(speed, width);
    }

    /** Is like {@link #gbps()}, for the narrowest link between the card and the CPU. */
    public double pathGbps() {
        return narrowest == null ? gbps() : narrowest.gbps();
    }

    /** Describes that link, and says where it is unless it is the card's own. */
    public String describePath() {
        return narrowest == null
                ? describe()
                : Decimals.plain(narrowest.speed) + " GT/s x" + narrowest.width + " between the bridge "
                        + narrowest.address + " and the CPU";
    }

    /** Returns what {@link #gbps()} would be in the best slot. */
    public double maxGbps() {
        return gbps(maxSpeed, maxWidth);
    }

    /** Returns the address without its function, which is the same for all ports of a card. */
    public String slot() {
        return address.substring(0, Math.max(0, address.lastIndexOf('.')));
    }

    /** Returns a text such as "32 GT/s x8". */
    public String describe() {
        return Decimals.plain(speed) + " GT/s x" + width;
    }

    public String describeMax() {
        return Decimals.plain(maxSpeed) + " GT/s x" + maxWidth;
    }
}
