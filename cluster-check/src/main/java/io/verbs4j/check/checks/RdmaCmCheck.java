package io.verbs4j.check.checks;

import io.verbs4j.VerbsException;
import io.verbs4j.check.model.Finding;
import io.verbs4j.cm.ConnectionManager;
import io.verbs4j.tools.host.PortInfo;
import io.verbs4j.tools.support.DriverTask;
import java.time.Duration;
import java.util.List;

/** Checks that rdma_cm works. EFA has no use for it. */
final class RdmaCmCheck implements HostCheck {
    private static final String NAME = "rdma_cm";

    @Override
    public List<Finding> examine(Host host) {
        List<PortInfo> ports = host.inventory.ports();
        if (host.hasFailed(LibraryCheck.NAME)
                || (!ports.isEmpty() && ports.stream().allMatch(PortInfo::isEfa))) {
            return List.of();
        }
        try {
            return new DriverTask<>(NAME, Duration.ZERO, () -> {
                        ConnectionManager.open().close();
                        return List.of(Finding.pass(NAME, "librdmacm and its device node work."));
                    })
                    .await();
        } catch (VerbsException | DriverTask.StuckException failure) {
            return List.of(Finding.warn(
                    NAME,
                    failure.getMessage() + " Only programs that connect by IP address need it; NCCL does not.",
                    ""));
        }
    }
}
