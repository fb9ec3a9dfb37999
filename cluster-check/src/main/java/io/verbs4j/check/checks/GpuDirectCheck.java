package io.verbs4j.check.checks;

import io.verbs4j.Gpu;
import io.verbs4j.check.model.Finding;
import io.verbs4j.tools.support.DriverTask;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Checks GPUDirect RDMA by a {@link Loopback} transfer into each GPU's memory, through the working port closest to it. */
final class GpuDirectCheck implements HostCheck {
    private static final String NAME = "GPUDirect";

    @Override
    public List<Finding> examine(Host host) {
        List<Finding> findings = new ArrayList<>();
        host.gpus().forEach(gpu -> findings.add(transferTo(gpu, host)));

        host.whyNoGpu.forEach((vendor, cause) -> {
            // A host without a GPU, such as a storage server, has nothing to be warned of.
            if (cause instanceof DriverTask.StuckException) {
                findings.add(notChecked(String.valueOf(cause.getMessage()), host));
            } else if (host.placement.hasGpu(vendor)) {
                findings.add(notChecked("It was not checked. " + cause.getMessage(), host));
            }
        });
        if (findings.isEmpty() && host.demands.needsGpu()) {
            findings.add(notChecked(
                    host.whyNoGpu.values().stream()
                            .map(Throwable::getMessage)
                            .collect(Collectors.joining(" ", "It was not checked. ", "")),
                    host));
        }
        return findings;
    }

    private static Finding transferTo(Gpu gpu, Host host) {
        Finding finding = host.placement
                .closestPort(host.workingPorts(), gpu)
                .map(port -> {
                    DriverTask<Finding> transfer = Loopback.start(NAME, port, gpu);
                    Finding result = Loopback.finish(NAME, transfer, List.of(transfer));
                    // The GPU may be full, or have no GPUDirect by design.
                    return (result.action() == Finding.Action.REPAIR ? notChecked(result.text(), host) : result)
                            .about(port);
                })
                .orElseGet(() -> notChecked(gpu + " was not checked, since no port works and has an address.", host));
        return finding.about(finding.subject().withPart(gpu.pciAddress()));
    }

    private static Finding notChecked(String text, Host host) {
        return host.demands.needsGpu() ? Finding.fail(NAME, text, "") : Finding.warn(NAME, text, "");
    }
}
