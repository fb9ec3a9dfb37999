package io.verbs4j.nio;

import io.verbs4j.testing.Rdma;

@Rdma.Required
class RdmaChannelsTest extends ChannelContract {
    @Override
    Hosts open() {
        return Hosts.onDevices();
    }
}
