package io.verbs4j.netty;

import io.verbs4j.testing.Rdma;
import io.verbs4j.testing.SoftRoce;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Some of Netty's tests shut a static executor down, so the suite can run only once in a JVM. The rig has {@link RigSuiteTest}. */
@Rdma.Required
@Tag(SoftRoce.ONLY)
@Tag("slow")
class RdmaSuiteTest extends NettySuite {
    @RegisterExtension
    static final Network NETWORK = new Network();

    @Override
    Network network() {
        return NETWORK;
    }
}
