package io.verbs4j.perf.connect;

import io.verbs4j.DeviceAttributes;
import io.verbs4j.GidEntry;
import io.verbs4j.Mtu;
import io.verbs4j.Port;
import io.verbs4j.QpOptions;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.perf.plan.ToolException;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.perf.report.Advice;
import java.net.InetAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How our queue pairs reach the peer: the user's wishes, cut down to what the port and the peer allow. */
public record Route(Port port, @Nullable GidEntry gid, Mtu mtu, int outstandingReads) {
    private static final int MELLANOX = 0x02c9;
    private static final Set<Integer> CONNECTX_3_PARTS = Set.of(4099, 4100, 4103, 4104);
    private static final int PERFTEST_RETRY_COUNT = 7;

    /** Settles what needs no peer, so that a mistake shows before a server starts to wait. */
    public static Route propose(Port port, Plan plan, Advice advice) {
        long limit = port.attributes().maxMessageSize();
        if (plan.load().largestSize() > limit) {
            throw new ToolException(port + " carries at most " + limit + " bytes in a message. Pass a smaller -s.");
        }
        Integer gidIndex = plan.link().gidIndex();
        return new Route(
                port,
                gidIndex == null ? null : port.gid(gidIndex),
                mtu(port, plan.link().mtu(), advice),
                reads(port, plan, advice));
    }

    private static Mtu mtu(Port port, @Nullable Mtu wanted, Advice advice) {
        Mtu active = port.attributes().activeMtu();
        if (wanted == null) {
            DeviceAttributes device = port.device().attributes();
            boolean faultyAt4096 = device.vendorId() == MELLANOX && CONNECTX_3_PARTS.contains(device.partId());
            return faultyAt4096 ? active.min(Mtu.MTU_2048) : active;
        }
        if (wanted.bytes() > active.bytes()) {
            advice.warn(
                    "-m " + wanted.bytes() + " is above the active MTU of " + port + "; using " + active.bytes() + ".");
        }
        return wanted.min(active);
    }

    private static int reads(Port port, Plan plan, Advice advice) {
        if (plan.tool().verb() != Verb.READ) {
            return 1;
        }
        int limit = Math.max(1, port.device().attributes().maxIncomingReads());
        Integer wanted = plan.link().outstandingReads();
        if (wanted != null && wanted > limit) {
            advice.warn("-o " + wanted + " is above the limit of " + port.device() + "; using " + limit + ".");
        }
        return wanted == null ? limit : Math.min(wanted, limit);
    }

    /** Settles the rest, given our end of the control connection and the peer's MTU. */
    public Route toward(InetAddress localAddress, Mtu peerMtu, Advice advice) {
        if (peerMtu != mtu) {
            advice.warn(
                    "The MTU is " + mtu.bytes() + " here and " + peerMtu.bytes() + " at the peer; using the smaller.");
        }
        GidEntry chosen = gid;
        if (chosen == null && port.attributes().requiresGid()) {
            chosen = port.preferredGid(localAddress).orElse(null);
            if (chosen != null) {
                advice.note("Using " + chosen + " of " + port + "; -x chooses another.");
            }
        }
        if (chosen != null && !chosen.usable()) {
            advice.warn(chosen + " is not usable in this network namespace, so connecting may fail. Attach an interface"
                    + " on " + port + " with macvlan, host-device or SR-IOV.");
        }
        return new Route(port, chosen, mtu.min(peerMtu), outstandingReads);
    }

    public QpOptions options() {
        QpOptions options =
                QpOptions.on(port).mtu(mtu).outstandingReads(outstandingReads).retryCount(PERFTEST_RETRY_COUNT);
        return gid == null ? options : options.gidIndex(gid.index());
    }
}
