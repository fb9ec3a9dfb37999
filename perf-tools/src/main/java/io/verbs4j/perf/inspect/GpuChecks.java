package io.verbs4j.perf.inspect;

import io.verbs4j.Gpu;
import io.verbs4j.VerbsException;
import io.verbs4j.perf.host.PciePlacement;
import io.verbs4j.perf.host.PortInfo;
import io.verbs4j.perf.result.Finding;
import io.verbs4j.perf.support.DriverTask;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Checks GPUDirect RDMA by a {@link Loopback} transfer into each GPU's memory, through the working port closest to it.
 *
 * @param required whether it is a failure, not a warning, if the check cannot be made
 */
record GpuChecks(PciePlacement placement, List<PortInfo> workingPorts, boolean required) {
    private static final String CHECK = "GPUDirect";

    /** Returns the PCI addresses of the GPUs. */
    List<String> run(Consumer<Finding> report) {
        List<Gpu> gpus;
        try {
            gpus = new DriverTask<>("The GPU driver", Duration.ZERO, GpuChecks::listGpus).await();
        } catch (VerbsException noGpu) {
            // A host without a GPU, such as a storage server, has nothing to be warned of.
            if (required || placement.hasGpu()) {
                report.accept(notChecked("It was not checked. " + noGpu.getMessage()));
            }
            return List.of();
        } catch (DriverTask.StuckException stuck) {
            report.accept(Finding.fail(CHECK, String.valueOf(stuck.getMessage())));
            return List.of();
        }
        PeerToPeerChecks routing = new PeerToPeerChecks(placement);
        Map<Gpu, PortInfo> closest = new LinkedHashMap<>();
        for (Gpu gpu : gpus) {
            placement
                    .closestPort(workingPorts, gpu)
                    .ifPresentOrElse(
                            port -> {
                                closest.put(gpu, port);
                                routing.add(gpu.pciAddress(), port.device());
                            },
                            () -> report.accept(
                                    notChecked(gpu + " was not checked, since no port works and has an address.")));
        }
        routing.findings().forEach(report);
        closest.forEach((gpu, port) -> {
            DriverTask<Finding> transfer = Loopback.start(CHECK, port, gpu);
            report.accept(Loopback.finish(CHECK, transfer, List.of(transfer)));
        });
        return gpus.stream().map(Gpu::pciAddress).toList();
    }

    private static List<Gpu> listGpus() {
        Gpu.at(0); // This throws an exception that says why there is no GPU.
        return Gpu.list();
    }

    private Finding notChecked(String detail) {
        return new Finding(required ? Finding.Status.FAIL : Finding.Status.WARN, CHECK, detail);
    }
}
