package io.verbs4j.check.checks;

import io.verbs4j.check.model.Finding;
import java.util.List;
import java.util.function.Consumer;

/** Runs the checks of a host. */
public final class HostChecks {
    /** A cause is checked before its effects, so the first failure is the one to cure. */
    private static final List<HostCheck> ALL = List.of(
            new LibraryCheck(),
            new DevicesCheck(),
            new RdmaCmCheck(),
            new LockedMemoryCheck(),
            new CgroupCheck(),
            new ExpectedHostCheck(),
            new LostRailsCheck(),
            new FastPortsCheck(),
            new PortStateCheck(),
            new LinkRateCheck(),
            new PcieLinkCheck(),
            new PcieErrorsCheck(),
            new BondCheck(),
            new CountersCheck(),
            new RecentEventsCheck(),
            new InstanceCheck(),
            new KernelLogCheck(),
            new RailCountCheck(),
            new TransferCheck(),
            new AcsCheck(),
            new IommuCheck(),
            new GpuDirectCheck());

    private HostChecks() {}

    /** Hands over each finding as soon as its check has ended. */
    public static void examine(Host host, Consumer<Finding> onFinding) {
        for (HostCheck check : ALL) {
            check.examine(host).stream()
                    .map(finding -> host.demands.design().excuse(host.inventory, finding))
                    .forEach(onFinding.andThen(host.findings::add));
        }
    }

    public static List<Finding> examineBeforeTests(Host host) {
        return ALL.stream()
                .flatMap(check -> check.examineBeforeTests(host).stream())
                .toList();
    }
}
