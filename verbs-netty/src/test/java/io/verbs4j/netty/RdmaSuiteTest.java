package io.verbs4j.netty;

import io.verbs4j.testing.Rdma;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Rdma.Required
@Tag("slow")
class RdmaSuiteTest extends NettySuite {
    @RegisterExtension
    static final Network NETWORK = new Network();

    @Override
    Network network() {
        return NETWORK;
    }
}
