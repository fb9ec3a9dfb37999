package io.verbs4j.perf.link;

import io.verbs4j.Device;
import io.verbs4j.DeviceAttributes;
import io.verbs4j.GidEntry;
import io.verbs4j.GidType;
import io.verbs4j.LinkLayer;
import io.verbs4j.Mtu;
import io.verbs4j.Operation;
import io.verbs4j.Port;
import io.verbs4j.PortState;
import io.verbs4j.QpOptions;
import io.verbs4j.perf.plan.Link;
import io.verbs4j.perf.plan.Mode;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.Transport;
import io.verbs4j.tools.host.Gids;
import io.verbs4j.tools.host.PortChoice;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.Phrases;
import io.verbs4j.tools.support.ToolException;
import java.net.InetAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The path from our queue pairs to the peer's: the user's options, reduced to what the port and the peer allow.
 *
 * @param gid the source GID; null if the port is addressed by LID, or if none has been chosen yet
 * @param second the path from the device's port 2 under -O
 */
public record Route(
        Port port,
        @Nullable GidEntry gid,
        Mtu mtu,
        int outstandingReads,
        Link link,
        @Nullable Route second) {
    /** The vendor ID of ConnectX. */
    public static final int MELLANOX = 0x02c9;

    private static final Set<Integer> CONNECTX_3_PARTS = Set.of(4099, 4100, 4103, 4104);

    /** Decides all that does not depend on the peer, so that a mistake shows before a server starts to wait. */
    public static Route propose(Port port, Plan plan, Diagnostics diagnostics) {
        requireOnDevice(port.device(), plan.mode());
        if (plan.load().receiving().shared() && plan.mode().transport() == Transport.SRD) {
            throw new ToolException(port.device() + " has no shared receive queues. Drop --use-srq.");
        }
        if (plan.mode().verb().isAtomic() && !port.device().attributes().supportsAtomics()) {
            throw new ToolException(
                    port.device() + " has no atomic operations. Choose another device with -d, or another tool.");
        }

        if (plan.mode().multicast() && port.attributes().linkLayer() != LinkLayer.ETHERNET) {
            throw new ToolException(
                    "-g is unsupported on InfiniBand, where the subnet manager must set the group up. Use perftest for this test.");
        }
        int vectors = port.device().attributes().completionVectors();
        if (plan.link().overrides().completionVector() >= Math.max(1, vectors)) {
            throw new ToolException(
                    port.device() + " has " + Phrases.count(vectors, "completion vector") + ". Pass a smaller -X.");
        }
        if (plan.link().overrides().destinationLid() != 0 && port.attributes().linkLayer() == LinkLayer.ETHERNET) {
            diagnostics.warn("--dlid has no effect on Ethernet, which has no LIDs.");
        }
        return from(
                port,
                plan,
                plan.mode().dualPort() ? from(secondPort(port), plan, null, diagnostics) : null,
                diagnostics);
    }

    private static void requireOnDevice(Device device, Mode mode) {
        DeviceAttributes card = device.attributes();
        if (!mode.transport().isOn(card)) {
            throw new ToolException(
                    mode.transport() == Transport.SRD
                            ? device
                                    + " has no SRD queue pairs, which only AWS's Elastic Fabric Adapter (EFA) has. Pass another -c or -d."
                            : device + " is an Elastic Fabric Adapter (EFA), on which the tools use only SRD. Drop "
                                    + (mode.multicast() ? "-g." : "-c."));
        }
        Operation operation = mode.verb().operation();
        if (operation == Operation.READ && !card.supportsReads()) {
            throw new ToolException(
                    device + " has no RDMA reads on this instance type. Use ib-send-bw or ib-send-lat.");
        }
        if (operation == Operation.WRITE && !card.supportsWrites()) {
            throw new ToolException(
                    device + " has no RDMA writes, which need a newer instance type and rdma-core 46. Use "
                            + (card.supportsReads() ? "ib-read-bw or " : "") + "ib-send-bw.");
        }
        if (mode.unsolicited() && !card.srd().orElseThrow().supportsUnsolicitedWrites()) {
            throw new ToolException(
                    device
                            + " has no unsolicited writes, which need a newer instance type and rdma-core 52. Drop --unsolicited_write.");
        }
    }

    /** Returns the most bytes in one message of this kind. */
    public int largestMessage(Mode mode) {
        return mode.transport().largestMessage(port, mtu, mode.verb());
    }

    private static Route from(Port port, Plan plan, @Nullable Route second, Diagnostics diagnostics) {
        Integer gidIndex = plan.link().gidIndex();
        Mtu mtu = mtu(port, plan.link().mtu(), diagnostics);
        return new Route(
                port,
                gidIndex != null ? port.gid(gidIndex) : Multicast.needsFirstGid(plan) ? port.gid(0) : null,
                second == null ? mtu : mtu.min(second.mtu),
                reads(port, plan, diagnostics),
                plan.link(),
                second);
    }

    private static Port secondPort(Port first) {
        if (first.device().attributes().portCount() < 2) {
            throw new ToolException(
                    "-O needs two ports on one device, and " + first.device()
                            + " has one. ConnectX-4 and later show each port as a device: run a test on each, or 'verbs4j verify'.");
        }
        Port second = first.device().port(2);
        if (second.attributes().state() != PortState.ACTIVE) {
            throw new ToolException(PortChoice.fault(second.toString(), second.attributes()));
        }
        return second;
    }

    private static Mtu mtu(Port port, @Nullable Mtu wanted, Diagnostics diagnostics) {
        Mtu active = port.attributes().activeMtu();
        if (wanted == null) {
            DeviceAttributes device = port.device().attributes();
            // ConnectX-3 has a fault at MTU 4096, so it gets that only if the user asks for it.
            boolean faultyAt4096 = device.vendorId() == MELLANOX && CONNECTX_3_PARTS.contains(device.partId());
            return faultyAt4096 ? active.min(Mtu.MTU_2048) : active;
        }
        if (wanted.bytes() > active.bytes()) {
            diagnostics.warn(
                    "-m " + wanted.bytes() + " is above the active MTU of " + port + "; using " + active.bytes() + ".");
        }
        return wanted.min(active);
    }

    private static int reads(Port port, Plan plan, Diagnostics diagnostics) {
        if (!plan.mode().verb().fetches()) {
            return 1;
        }
        int limit = Math.max(1, port.device().attributes().maxIncomingReads());
        Integer wanted = plan.link().outstandingReads();
        if (wanted != null && wanted > limit) {
            diagnostics.warn("-o " + wanted + " is above the limit of " + port.device() + "; using " + limit + ".");
        }
        return wanted == null ? limit : Math.min(wanted, limit);
    }

    /**
     * Decides the MTU and the GID. The GID that matches the local address of the control connection is preferred, since
     * that address is known to reach the peer.
     */
    public Route toward(Plan plan, InetAddress localAddress, Mtu peerMtu, Diagnostics diagnostics) {
        if (peerMtu != mtu) {
            diagnostics.warn(
                    "The MTU is " + mtu.bytes() + " here and " + peerMtu.bytes() + " at the peer; using the smaller.");
        }
        return through(plan, localAddress, mtu.min(peerMtu), diagnostics);
    }

    private Route through(Plan plan, InetAddress localAddress, Mtu agreed, Diagnostics diagnostics) {
        GidEntry chosen = gid;
        if (chosen == null && port.attributes().requiresGid()) {
            chosen = port.preferredGid(localAddress).orElse(null);
            if (plan.link().ipv6Gid() && (chosen == null || chosen.gid().isIpv4())) {
                chosen = ipv6Gid();
            }
            if (chosen != null && !plan.connectsThroughCm() && chosen.type() != GidType.INFINIBAND) {
                diagnostics.note("Using " + chosen + " of " + port + "; -x chooses another.");
            }
        }
        if (chosen != null && !chosen.usable()) {
            diagnostics.warn(
                    chosen + " is not usable in this network namespace, so connecting may fail. Attach an interface"
                            + " on " + port + " with macvlan, host-device or SR-IOV.");
        }
        return new Route(
                port,
                chosen,
                agreed,
                outstandingReads,
                link,
                second == null ? null : second.through(plan, localAddress, agreed, diagnostics));
    }

    private GidEntry ipv6Gid() {
        return Gids.bestIpv6(port.gids())
                .orElseThrow(() -> new ToolException(
                        port + " has no IPv6 GID here. Give its interface an IPv6 address, or drop --ipv6."));
    }

    public QpOptions options() {
        QpOptions options =
                optionsForRdmaCm().mtu(mtu).partitionKeyIndex(link.tuning().partitionKeyIndex());
        return gid == null ? options : options.gidIndex(gid.index());
    }

    /** Leaves out the MTU, the GID and the partition, which rdma_cm chooses for both ends. */
    QpOptions optionsForRdmaCm() {
        Link.Tuning tuning = link.tuning();
        return QpOptions.on(port)
                .outstandingReads(outstandingReads)
                .ackTimeout(tuning.ackTimeout())
                .retryCount(tuning.retryCount())
                .serviceLevel(tuning.serviceLevel())
                .trafficClass(tuning.trafficClass())
                .hopLimit(tuning.hopLimit());
    }
}
