package io.verbs4j.perf.inspect;

import io.verbs4j.LockedMemory;
import io.verbs4j.perf.host.Cgroup;
import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.PciePlacement;
import io.verbs4j.perf.result.Finding;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** {@code verbs4j doctor}: checks what RDMA needs on this host or pod, from the libraries up to a real transfer. */
public final class Doctor {
    private Doctor() {}

    /**
     * Runs every check. A cause is checked before its effects, so the first failure is the one to cure.
     *
     * @param sys where sysfs is mounted
     * @param needsGpu whether it is a failure, not a warning, if GPUDirect cannot be checked
     */
    public static Diagnosis examine(Path sys, boolean needsGpu) {
        Inventory inventory = Inventory.take(sys);
        List<Finding> findings = new ArrayList<>(new DeviceChecks(inventory).run());
        findings.addAll(new LockedMemoryChecks(LockedMemory.ofThisProcess()).run());
        findings.addAll(new CgroupChecks(Cgroup.ofThisProcess(sys)).run());
        findings.addAll(new PortChecks(inventory).run());
        TransferChecks.Result transfers = new TransferChecks(inventory.active()).run();
        findings.addAll(transfers.findings());
        findings.addAll(new GpuChecks(new PciePlacement(sys), transfers.workingPorts(), needsGpu).run());
        return new Diagnosis(List.copyOf(findings), transfers.workingPorts());
    }
}
