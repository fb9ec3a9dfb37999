package io.verbs4j.perf.inspect;

import io.verbs4j.Gpu;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.host.PciePlacement;
import io.verbs4j.perf.host.PortView;
import io.verbs4j.perf.result.Finding;
import java.util.List;

/**
 * Checks GPUDirect RDMA by a {@link Loopback} transfer into each GPU's memory, through the working port closest to it.
 *
 * @param required whether it is a failure, not a warning, if the check cannot be made
 */
record GpuChecks(PciePlacement placement, List<PortView> workingPorts, boolean required) {
    private static final String CHECK = "GPUDirect";

    List<Finding> run() {
        try {
            Gpu.at(0); // This throws an exception that says why there is no GPU.
        } catch (VerbsException noGpu) {
            return List.of(notChecked("It was not checked. " + noGpu.getMessage()));
        }
        return Gpu.list().stream().map(this::check).toList();
    }

    private Finding check(Gpu gpu) {
        return placement
                .closestPort(workingPorts, gpu)
                .map(port -> Loopback.check(CHECK, port, gpu))
                .orElseGet(() -> notChecked(gpu + " was not checked, since no port works and has an address."));
    }

    private Finding notChecked(String detail) {
        return new Finding(required ? Finding.Status.FAIL : Finding.Status.WARN, CHECK, detail);
    }
}
