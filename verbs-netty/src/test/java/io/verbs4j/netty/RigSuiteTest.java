package io.verbs4j.netty;

import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Rdma;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The rig is quick enough to run the suite in CI. */
@Rdma.Required
@Tag(Mlx5Rig.ONLY)
class RigSuiteTest extends NettySuite {
    @RegisterExtension
    static final Network NETWORK = new Network();

    @Override
    Network network() {
        return NETWORK;
    }
}
