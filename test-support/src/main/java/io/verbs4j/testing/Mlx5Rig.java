package io.verbs4j.testing;

import java.io.IOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

/** For tests that run only on the mlx5 rig, with the InfiniBand devices of {@link Rdma}. */
public final class Mlx5Rig {
    /** Marks tests of what ConnectX does, and tests that need a fast provider. They do not run under Maven. */
    @Target(ElementType.TYPE)
    @Retention(RetentionPolicy.RUNTIME)
    @Tag(Mlx5Rig.ONLY)
    @Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    public @interface Required {}

    /** The same, as a tag for one method of a class that is {@link Rdma.Required}. */
    public static final String ONLY = "mlx5-rig";

    private Mlx5Rig() {}

    /** Resets a device, as its firmware does after a fault. Open contexts fail within milliseconds, and new ones work. */
    public static void reset(String device) throws IOException {
        Path file = Files.writeString(Path.of(System.getenv("MLX5RIG_TREE"), "reset.new"), "");
        Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
        Files.move(file, file.resolveSibling("reset-" + device), StandardCopyOption.ATOMIC_MOVE);
    }
}
