package io.verbs4j.nio;

import io.verbs4j.testing.Rdma;
import org.junit.jupiter.api.Tag;

@Rdma.Required
@Tag("slow")
class RdmaChannelsTest extends ChannelContract {
    @Override
    Hosts open() {
        return Hosts.onDevices();
    }
}
