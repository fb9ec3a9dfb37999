package io.verbs4j.nio;

import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Rdma;
import org.junit.jupiter.api.Tag;

/** The rig is quick enough to run the contract in CI. */
@Rdma.Required
@Tag(Mlx5Rig.ONLY)
class RigChannelsTest extends ChannelContract {
    @Override
    Hosts open() {
        return Hosts.onDevices();
    }
}
