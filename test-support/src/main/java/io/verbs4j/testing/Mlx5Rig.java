package io.verbs4j.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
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
}
