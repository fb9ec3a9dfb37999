package io.verbs4j.cli;

import io.verbs4j.Device;
import io.verbs4j.testing.Rdma;
import java.util.Map;

/** Who runs each side of a test on the devices of {@link Rdma}. */
enum Pairing {
    JAVA_TO_JAVA,
    JAVA_CLIENT_TO_C,
    C_CLIENT_TO_JAVA;

    /** From one device to the other, unless rdma_cm's routing says otherwise. GID stands for each side's index. */
    Pair run(String command) {
        Pair pair = runOnce(command);
        for (int retries = 0; retries < 20 && lostItsClock(pair); retries++) {
            pair = runOnce(command);
        }
        return pair;
    }

    /** C perftest times the CPU's clock for each row. If it is preempted meanwhile, it says so and prints no figures. */
    private static boolean lostItsClock(Pair pair) {
        return (pair.server().err() + pair.client().err()).contains("Correlation coefficient");
    }

    private Pair runOnce(String command) {
        Runner c = Runner.perftest(Map.of());
        boolean routed = command.contains(" -R");
        return Pair.run(
                this == JAVA_CLIENT_TO_C ? c : Runner.inProcess(),
                on(Rdma.device(), command),
                this == C_CLIENT_TO_JAVA ? c : Runner.inProcess(),
                on(routed ? Rdma.device() : Rdma.peerDevice(), command) + " " + Rdma.address());
    }

    private static String on(String name, String command) {
        try (Device device = Device.open(name)) {
            int index = device.port(1).preferredGid().orElseThrow().index();
            return command.replace("GID", Integer.toString(index)) + " -d " + name;
        }
    }
}
