package io.verbs4j.perf.session;

import io.verbs4j.Device;
import io.verbs4j.Port;
import io.verbs4j.perf.plan.Link;
import io.verbs4j.perf.plan.Plan;
import io.verbs4j.tools.host.FrontEnd;
import io.verbs4j.tools.host.InventoryReader;
import io.verbs4j.tools.host.Linux;
import io.verbs4j.tools.host.PortChoice;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.host.Rails;
import io.verbs4j.tools.host.Selection;
import io.verbs4j.tools.net.ControlChannel;
import io.verbs4j.tools.support.Diagnostics;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Chooses the RDMA port of a test, from the options and from the address on which the peer reached us. */
record SessionPort(ControlChannel channel, Diagnostics diagnostics) {
    private static final int MUCH_FASTER = 2;

    /** The caller closes the port's device. */
    Port open(Plan plan) {
        Link link = plan.link();
        Optional<Port> routed = channel.cmPort();
        if (routed.isPresent() && plan.connectsThroughCm()) {
            String device = routed.get().device().name();
            if (link.device() != null && !device.equals(link.device())) {
                diagnostics.warn("Under -R the address chooses the device: using " + routed.get() + ", not "
                        + link.device() + ". To test that one, connect to or from its address.");
            }
            return openDialled(device, routed.get().number(), link);
        }
        Port usual = PortChoice.open(link.device(), link.port(), plan.mode().transport()::isOn);
        boolean noChoice =
                usual.device().attributes().portCount() == 1 && Device.names().size() == 1;
        if (link.device() != null || link.port() != null || noChoice) {
            return usual;
        }
        // No IP address belongs to an EFA.
        Rails.Rail owner = usual.device().attributes().srd().isPresent()
                ? null
                : Rails.owning(channel.localAddress()).orElse(null);
        // A C peer takes its first port whatever we do.
        if (owner != null && channel.peerIsVerbs4j() && Rails.holdsDefaultRoute(channel.localAddress())) {
            Optional<PortInfo> rail = railInPlaceOf(owner);
            if (rail.isPresent()) {
                usual.device().close();
                diagnostics.note("Using " + rail.get().name() + ", since our address is on the front-end port " + owner
                        + "; -d and -i choose another.");
                return PortChoice.open(rail.get().device(), rail.get().port());
            }
        }
        owner = owner == null || owner.is(usual) ? null : owner;
        String address = channel.localAddress().getHostAddress();
        if (owner == null) {
            diagnostics.note("Using " + PortChoice.label(usual) + "; -d and -i choose another.");
        } else if (channel.peerIsVerbs4j()) {
            usual.device().close();
            diagnostics.note("Using " + owner + ", which has our address " + address + "; -d and -i choose another.");
            return openDialled(owner.device(), owner.port(), link);
        } else {
            diagnostics.warn("Our address " + address + " is on " + owner + ", but this tests " + usual
                    + ", since a C peer would not follow. Pass -d to both sides to choose the rail.");
        }
        return usual;
    }

    /** Returns the fastest rail, if the port with our address is a front-end port. */
    private static Optional<PortInfo> railInPlaceOf(Rails.Rail owner) {

        List<PortInfo> rails = FrontEnd.leftOutOf(new InventoryReader(Linux.SYSFS, Selection.ALL).take(), Selection.ALL)
                .usable();
        return rails.stream().anyMatch(port -> port.device().equals(owner.device()))
                ? Optional.empty()
                : rails.stream().max(Comparator.comparingDouble(PortInfo::rate));
    }

    /** A host's name often leads to its management port, which says nothing about the fabric. */
    private Port openDialled(String device, int number, Link link) {
        Port dialled = PortChoice.open(device, number);
        if (link.device() == null && Device.names().size() > 1) {
            Port fastest = PortChoice.open(null, null);
            try (Device _ = fastest.device()) {
                if (fastest.attributes().gigabitsPerSecond()
                        >= MUCH_FASTER * dialled.attributes().gigabitsPerSecond()) {
                    diagnostics.warn("The address chose " + PortChoice.label(dialled) + ", and this host also has "
                            + PortChoice.label(fastest)
                            + ". To test that one, use its address, or pass -d without -R.");
                }
            }
        }
        return dialled;
    }
}
