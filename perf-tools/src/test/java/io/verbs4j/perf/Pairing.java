package io.verbs4j.perf;

import io.verbs4j.testing.Rdma;
import java.util.Map;

/** Who runs each side of a test on Soft-RoCE. */
enum Pairing {
    JAVA_TO_JAVA,
    JAVA_CLIENT_TO_C,
    C_CLIENT_TO_JAVA;

    /** From one device to the other, unless rdma_cm's routing says otherwise. */
    Pair run(String command) {
        Runner c = Runner.perftest(Map.of());
        boolean routed = command.contains(" -R");
        return Pair.run(
                this == JAVA_CLIENT_TO_C ? c : Runner.inProcess(),
                command + " -d " + Rdma.device(),
                this == C_CLIENT_TO_JAVA ? c : Runner.inProcess(),
                command + " -d " + (routed ? Rdma.device() : Rdma.peerDevice()) + " " + Rdma.address());
    }
}
