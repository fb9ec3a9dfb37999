package io.verbs4j.tools.host;

import io.verbs4j.Access;
import io.verbs4j.internal.ports.Partitions;
import io.verbs4j.internal.ports.PortTraits;
import io.verbs4j.tools.support.MayBeAbsent;
import io.verbs4j.tools.support.Phrases;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one port at one moment. The components are its keys in JSON, on which scripts depend. A text that is
 * unknown is empty.
 *
 * @param guid the card's node GUID
 * @param gbps the rate that the port reports, which on a bond may be that of one member
 * @param bond text that names the members if the interface is a bond, or the bond if the interface is a member of one
 * @param numaNode -1 if it is unknown
 * @param model the kind of chip, such as MT4129
 * @param board the product that the chip is part of, such as a card with two slower ports
 * @param lanes the link's width, or 0 if it is unknown
 * @param speed the name of the speed of each lane, such as NDR
 * @param partitions the occupied slots of an InfiniBand port's partition key table
 * @param pcie null if the device is not on PCI, as Soft-RoCE is not
 * @param software whether the CPU does the device's work
 * @param counters the lifetime totals of those error and congestion counters that are not zero
 * @param countersHidden whether the counters that show a bad cable cannot be read here
 * @param hadLink whether it is down, but has had a link since boot
 * @param defaultRoute whether the host's default route leads through it
 * @param besideGpu whether it shares a PCIe switch with a GPU
 * @param driver the kernel driver's name and version
 * @param efa null unless it is an Elastic Fabric Adapter
 */
public record PortInfo(
        String device,
        int port,
        String guid,
        String firmware,
        String state,
        String linkLayer,
        double gbps,
        int lid,
        int mtu,
        List<String> netdevs,
        String bond,
        int numaNode,
        List<GidInfo> gids,
        String model,
        String board,
        String portGuid,
        String physicalState,
        int lanes,
        String speed,
        int subnetManagerLid,
        List<Partition> partitions,
        @MayBeAbsent @Nullable PcieLink pcie,
        @MayBeAbsent @Nullable Bond aggregation,
        boolean software,
        Map<String, Long> counters,
        boolean countersHidden,
        boolean hadLink,
        boolean defaultRoute,
        boolean besideGpu,
        String driver,
        @MayBeAbsent @Nullable EfaInfo efa) {
    public static final String ETHERNET = "ethernet";
    public static final String INFINIBAND = "infiniband";
    public static final String EFA = "efa";
    public static final String ACTIVE = "active";
    public static final String DOWN = "down";

    /** The speeds that send 10 bits for each 8 of data. */
    private static final Set<String> EIGHT_IN_TEN = Set.of("SDR", "DDR", "QDR");

    /** A partition key, in hexadecimal, and the index that {@code --pkey_index} takes for it. */
    public record Partition(int index, String key) {
        int number() {
            return key.matches("0x\\p{XDigit}{4}") ? Integer.decode(key) : 0;
        }
    }

    public String name() {
        return device + " port " + port;
    }

    /** Returns what the rules for pairing ports ask about. */
    public PortTraits traits() {
        return new PortTraits(
                device,
                port,
                linkLayer,
                isUsable(),
                rate(),
                model,
                pcie == null ? "" : pcie.address(),
                gids.stream().map(GidInfo::toAddress).toList(),
                List.of());
    }

    /** Returns the same port as if it had never been cabled. */
    public PortInfo withoutPastLink() {
        return new PortInfo(
                device,
                port,
                guid,
                firmware,
                state,
                linkLayer,
                gbps,
                lid,
                mtu,
                netdevs,
                bond,
                numaNode,
                gids,
                model,
                board,
                portGuid,
                physicalState,
                lanes,
                speed,
                subnetManagerLid,
                partitions,
                pcie,
                aggregation,
                software,
                counters,
                countersHidden,
                false,
                defaultRoute,
                besideGpu,
                driver,
                efa);
    }

    public boolean hasModelOf(PortInfo other) {
        return PortTraits.isSameModel(model, other.model);
    }

    public static List<PortTraits> traitsOf(List<PortInfo> ports) {
        return ports.stream().map(PortInfo::traits).toList();
    }

    public boolean isActive() {
        return state.equals(ACTIVE);
    }

    public boolean isDown() {
        return state.equals(DOWN);
    }

    /** Nobody builds a host that way, so it shows a damaged link. */
    public boolean runsInfinibandOnOneLane() {
        return lanes() == 1 && isInfiniband();
    }

    public boolean isInfiniband() {
        return linkLayer.equals(INFINIBAND);
    }

    public boolean isEfa() {
        return efa != null;
    }

    public boolean isVirtualFunction() {
        return pcie != null && !pcie.card().isEmpty();
    }

    public boolean hasReads() {
        return efa == null || efa.reads();
    }

    public boolean hasWrites() {
        return efa == null || efa.writes();
    }

    /** Returns the rights that a region can grant a peer, since an EFA refuses those that its instance lacks. */
    public List<Access> remoteAccess() {
        return Stream.of(Access.REMOTE_READ, Access.REMOTE_WRITE)
                .filter(right -> right == Access.REMOTE_READ ? hasReads() : hasWrites())
                .toList();
    }

    /** Returns InfiniBand, RoCE or EFA. */
    public String describeNetwork() {
        return isEfa() ? "EFA" : isEthernet() ? "RoCE" : "InfiniBand";
    }

    public boolean isEthernet() {
        return linkLayer.equals(ETHERNET);
    }

    /** Returns whether the port is active and has an address that a peer could reach from this network namespace. */
    public boolean isUsable() {
        return isActive() && (!isEthernet() || preferredGid().isPresent());
    }

    /** Returns the GID that a tool uses by default, if any is usable in this network namespace. */
    public Optional<GidInfo> preferredGid() {
        return gids.stream().filter(GidInfo::preferred).findFirst();
    }

    /** Returns the link's nominal rate in Gb/s, which for a bond is the sum of its working members'. */
    public double rate() {
        if (efa != null) {
            return efa.rate(gbps);
        }
        return aggregation == null ? gbps : Math.max(gbps, aggregation.gbps());
    }

    /** Returns {@link #rate} in the unit of metrics. It is 0 for a port that is down, which still reports some rate. */
    public double bytesPerSecond() {
        return isDown() ? 0 : rate() * 1e9 / Byte.SIZE;
    }

    /** Returns the part of {@link #rate} that the line code, or an EFA's instance, leaves for packets. It is 0 if that is unknown. */
    public double dataRate() {
        if (efa != null) {
            return efa.dataRate(gbps);
        }
        if (isEthernet()) {
            return rate();
        }
        return rate() * (EIGHT_IN_TEN.contains(speed) ? 0.8 : speed.equals("FDR") ? 64.0 / 66 : 1);
    }

    /** Returns how much payload the narrowest PCIe link between the card and the CPU carries in each direction, or 0 if that is unknown. */
    public double pcieGbps() {
        return pcie == null ? 0 : pcie.pathGbps();
    }

    /** Returns whether it has a link, but no subnet manager has configured it. */
    public boolean lacksSubnetManager() {
        return !isActive() && !isDown();
    }

    /** Returns whether the two are known to be the same product, in the same mode. */
    public boolean isSameCardAs(PortInfo other) {
        return !board.isEmpty()
                && board.equals(other.board)
                && model.equals(other.model)
                && linkLayer.equals(other.linkLayer);
    }

    /** Returns the address of the PCIe root port above its card, or an empty text. */
    public String rootPort() {
        return pcie == null ? "" : pcie.rootPort();
    }

    /** Returns a text that a card's port and those of its virtual functions have in common. */
    public String wire() {
        return (pcie == null ? device : pcie.card().isEmpty() ? pcie.address() : pcie.card()) + " port " + port;
    }

    /** Returns the slot of the first partition in which the port is a full member, if it has one. */
    public OptionalInt firstFullPartition() {
        return partitions.stream()
                .filter(each -> each.number() > Partitions.FULL_MEMBER)
                .mapToInt(Partition::index)
                .findFirst();
    }

    /** Returns this port's slot for the best partition of a pair that it belongs to, or 0 if the pair has none. */
    public int partitionFor(PortInfo client, PortInfo server) {
        int key = Partitions.common(client.keys(), server.keys()).orElse(0);
        return partitions.stream()
                .filter(each -> Partitions.areSame(each.number(), key))
                .max(Comparator.comparingInt(Partition::number))
                .map(Partition::index)
                .orElse(0);
    }

    private List<Integer> keys() {
        return partitions.stream().map(Partition::number).toList();
    }

    /** Returns the rate with its width and speed, such as "400 Gb/s (4x NDR)". */
    public String describeRate() {
        if (aggregation != null) {
            return Phrases.gbps(rate()) + " (" + aggregation.describe() + ")";
        }
        return Phrases.gbps(gbps) + (lanes == 0 || !isInfiniband() ? "" : " (" + lanes + "x " + speed + ")");
    }

    /** Returns a text such as "0xffff at index 0 and 0x8001 at index 1". */
    public String describePartitions() {
        return partitions.isEmpty()
                ? "none"
                : Phrases.list(partitions.stream()
                        .map(each -> each.key + " at index " + each.index)
                        .toList());
    }

    /** Says why a port that is not usable carries no traffic, as the predicate of a sentence about it. */
    public String whyUnusable() {
        return isDown()
                ? "is down"
                : isActive()
                        ? "has no GID that is usable in this network namespace"
                        : "has a link, but no subnet manager has configured it";
    }

    /** Returns the sentence that goes with {@link #whyUnusable}. */
    public String cure() {
        if (isActive()) {
            return "Attach an interface with macvlan, host-device or SR-IOV, or use the host's network, and give it an"
                    + " IP address.";
        }
        if (isDown()) {
            return "Check its cable and switch port" + (isEthernet() ? ", and that its network interface is up." : ".");
        }
        return "Start a subnet manager, such as opensm, or leave the port out with --exclude.";
    }
}
