package io.verbs4j.testing;

import java.util.Map;

/** Finds rdma_cm's listeners, in any process. */
public final class CmListeners {
    private CmListeners() {}

    public static boolean include(int port) {
        // The mlx5 rig has no RDMA netlink, and brings a command of its own.
        String command = System.getenv("MLX5RIG_TREE") == null ? "rdma resource show cm_id" : "mlx5rig-listeners";
        return Program.run(Map.of(), command.split(" "))
                .requireSuccess()
                .out()
                .lines()
                .anyMatch(line -> line.contains("LISTEN") && line.matches(".*:" + port + "( .*)?"));
    }
}
