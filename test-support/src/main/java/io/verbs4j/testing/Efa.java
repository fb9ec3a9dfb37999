package io.verbs4j.testing;

import java.io.IOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

/** For tests of AWS's Elastic Fabric Adapter, whose devices {@link Rdma} names. */
public final class Efa {
    /** Marks tests that hold on every kind of instance, and on the EFA rig. They do not run under Maven. */
    @Target(ElementType.TYPE)
    @Retention(RetentionPolicy.RUNTIME)
    @Tag("efa")
    @Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    public @interface Required {}

    /** The tag of those that need the rig. */
    public static final String RIG = "efa-rig";

    /** The tag of those that need an instance with reads and writes, and the newest provider. */
    public static final String WRITES = "efa-writes";

    private Efa() {}

    /** Has the rig drop a device's packets until the result is closed, as a security group that does not admit itself does. */
    public static AutoCloseable closeGroup(String device) throws IOException {
        Path file = Files.createFile(Path.of(System.getenv("MLX5RIG_TREE"), "drop-" + device));
        return () -> Files.delete(file);
    }

    /** Returns whether the rig keeps a stopped queue pair's requests until it is destroyed. */
    public static boolean flushesLate() throws IOException {
        return Files.readString(Path.of(System.getenv("MLX5RIG_HOST"))).contains("flush=destroy");
    }
}
