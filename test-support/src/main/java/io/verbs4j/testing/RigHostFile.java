package io.verbs4j.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;

/** Describes a further host of the mlx5 rig's cluster, for child processes. This JVM stays on the tier's own. */
public final class RigHostFile {
    private RigHostFile() {}

    /** The environment of a process on a host with these devices, which are split by {@code ;}. */
    public static Map<String, String> with(String devices) {
        Path file = Path.of(System.getenv("MLX5RIG_TREE"), "host-" + UUID.nameUUIDFromBytes(devices.getBytes(UTF_8)));
        Map<String, String> environment = Map.of("MLX5RIG_HOST", file.toString());
        if (!Files.exists(file)) {
            try {
                Files.writeString(file, devices.replace(';', '\n') + "\n");
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
            // This makes the host's /sys and /dev.
            Program.run(environment, Project.file("test-support/mlx5rig/run").toString(), "true")
                    .requireSuccess();
        }
        return environment;
    }
}
