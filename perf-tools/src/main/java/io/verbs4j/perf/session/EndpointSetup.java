package io.verbs4j.perf.session;

import io.verbs4j.Device;
import io.verbs4j.GpuMemory;
import io.verbs4j.perf.host.PciePlacement;
import io.verbs4j.perf.link.Endpoint;
import io.verbs4j.perf.link.EndpointSpec;
import io.verbs4j.perf.link.Slot;
import io.verbs4j.perf.support.ToolException;
import java.nio.file.Path;

/** Creates a test's queue pairs and buffers, and reports the settings that the device granted. */
record EndpointSetup(TestContext context) {
    /** Under -R, rdma_cm connects the queue pairs as they are created, and perftest has a barrier on each side of that. */
    Endpoint create() {
        EndpointSpec spec = EndpointSpec.of(context.plan(), context.handshake());
        requireWithinMemoryLimit(spec);
        if (context.joiner() == null) {
            return new Endpoint(context.route(), spec, null);
        }
        context.keys().blankBarrier();
        Endpoint endpoint = new Endpoint(context.route(), spec, context.joiner());
        try {
            context.keys().blankBarrier();
            return endpoint;
        } catch (RuntimeException failure) {
            endpoint.close();
            throw failure;
        }
    }

    private void requireWithinMemoryLimit(EndpointSpec spec) {
        long limit = context.plan().connectionPlan().memoryLimit();
        if (context.plan().connectionPlan().keepsServing() && spec.bytes() > limit) {
            throw new ToolException(
                    "This test needs " + Math.ceilDiv(spec.bytes(), 1 << 20) + " MiB at the server, which allows "
                            + (limit >> 20) + ". Pass a smaller -s or -q, or raise the server's --memory-limit.");
        }
    }

    void reportSettings(Endpoint endpoint) {
        Integer wanted = context.plan().link().inline();
        if (wanted != null && endpoint.inline() < wanted) {
            context.diagnostics()
                    .warn("-I " + wanted + " is more than this device or memory allows; using " + endpoint.inline()
                            + ".");
        }
        reportGpu(endpoint.buffers().locals().getFirst());
        context.reports().settings(endpoint.settings());
    }

    private void reportGpu(Slot slot) {
        GpuMemory memory = slot.gpuMemory();
        if (memory != null) {
            String way = switch (slot.region().gpuRegistration().orElseThrow()) {
                case DMA_BUF -> "dma-buf";
                case PEER_MEMORY -> "peer memory";
                case ON_DEMAND -> "on-demand paging";
            };
            context.diagnostics().note("Registered the memory of " + memory.gpu() + " by " + way + ".");
            new PciePlacement(Path.of("/sys"))
                    .report(
                            memory.gpu(),
                            context.route().port().device().name(),
                            Device.names(),
                            context.diagnostics());
        }
    }
}
