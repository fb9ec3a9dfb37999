package io.verbs4j.nio;

import org.junit.jupiter.api.Tag;
import io.verbs4j.testing.Rdma;

@Rdma.Required
@Tag("slow")
class RdmaChannelsTest extends ChannelContract {
    @Override
    Hosts open() {
        return Hosts.onDevices();
    }
}
