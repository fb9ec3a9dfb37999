package io.verbs4j.check.doctor;

import io.verbs4j.tools.host.EfaInfo;
import io.verbs4j.tools.host.GidInfo;
import io.verbs4j.tools.host.Inventory;
import io.verbs4j.tools.host.PcieLink;
import io.verbs4j.tools.host.PortCounters;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.Phrases;
import java.io.PrintStream;
import java.util.Locale;

/** Prints the output of {@code verbs4j devices} as text. */
public final class DevicesReport {
    private DevicesReport() {}

    public static void print(Inventory host, PrintStream out) {
        host.ports().forEach(port -> print(port, out));
        for (Inventory.Unusable device : host.unusable()) {
            out.println(device.device() + ": visible, but not usable. " + device.reason());
        }
        host.leftOut().forEach(device -> out.println(device.sentence()));
        out.println("Host " + host.host() + (host.model().isEmpty() ? "" : ", " + host.model()));
    }

    private static void print(PortInfo port, PrintStream out) {
        out.println(port.name() + ": " + port.state() + ", " + (port.isEthernet() ? "Ethernet" : port.describeNetwork())
                + ", " + Phrases.gbps(port.gbps()) + ", MTU " + port.mtu()
                + (port.isInfiniband() ? ", LID " + port.lid() : ""));
        EfaInfo efa = port.efa();
        // An EFA has neither a GUID nor a firmware version.
        out.println((efa == null
                        ? "  GUID " + port.guid() + ", firmware " + port.firmware()
                        : "  " + efa.describeOperations())
                + ", NUMA node " + (port.numaNode() < 0 ? "unknown" : port.numaNode()));
        out.println("  model " + port.model() + (port.board().isEmpty() ? "" : ", board " + port.board()));
        if (port.pcie() != null) {
            PcieLink pcie = port.pcie();
            out.println("  PCI " + pcie.address()
                    + (pcie.gbps() == 0 ? "" : ", link " + pcie.describe() + " of at most " + pcie.describeMax()));
        }
        if (!port.physicalState().isEmpty() && efa == null) {
            out.println("  link " + port.physicalState() + ", " + port.lanes() + "x " + port.speed());
        }
        if (port.isInfiniband()) {
            out.println("  port GUID " + port.portGuid() + ", subnet manager "
                    + (port.subnetManagerLid() == 0 ? "none" : "at LID " + port.subnetManagerLid()) + ", partitions "
                    + port.describePartitions());
        }
        out.println("  netdev " + (port.netdevs().isEmpty() ? "none here" : String.join(", ", port.netdevs()))
                + (port.bond().isEmpty() ? "" : "; bond: " + port.bond()));
        if (port.aggregation() != null) {
            out.println("  together " + port.describeRate());
        }
        if (!port.counters().isEmpty()) {
            out.println("  counters " + PortCounters.describe(port.counters(), _ -> true, ""));
        }
        for (GidInfo gid : port.gids()) {
            out.println(String.format(
                    Locale.ROOT,
                    "  GID %-3d %-10s  %-39s  %-10s  %s",
                    gid.index(),
                    gid.version(),
                    gid.address(),
                    gid.netdev().isEmpty() ? "-" : gid.netdev(),
                    !gid.usable() ? "not usable here" : gid.preferred() ? "usable, preferred" : "usable"));
        }
    }
}
