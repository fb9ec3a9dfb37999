package io.verbs4j.netty;

import org.junit.jupiter.api.extension.RegisterExtension;

class InProcessSuiteTest extends NettySuite {
    @RegisterExtension
    static final Network NETWORK = new Network(false);

    @Override
    Network network() {
        return NETWORK;
    }
}
