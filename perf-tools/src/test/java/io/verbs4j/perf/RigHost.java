package io.verbs4j.perf;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** Further hosts of the mlx5 rig's cluster, for child processes. This JVM stays on the tier's own. */
final class RigHost {
    private RigHost() {}

    /** The environment of a process on a host with these devices, which are split by {@code ;}. */
    static Map<String, String> with(String devices) {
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

    /**
     * Our jars on a host whose ports run at 10 Gb/s unless they say otherwise, which a busy machine can sustain. Hosts with
     * different numbers are different hosts. The last words are a command that starts the JVM.
     */
    static Runner paced(String devices, int number, String... wrapper) {
        Map<String, String> environment =
                new HashMap<>(with(devices.replaceAll("(^|;)(\\w+)", "$1$2 speed=2.5") + " # " + number));
        // The rig then copies only the first few megabytes of a bandwidth test.
        environment.put("MLX5RIG_MODE", "");
        return Runner.jar(
                environment,
                Stream.concat(Stream.of(wrapper), Stream.of(Project.java())).toArray(String[]::new));
    }

    /** Our jars on such a host. */
    static Runner jar(String devices) {
        return Runner.jar(with(devices));
    }
}
