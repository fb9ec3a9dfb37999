package io.verbs4j.transport;

import io.verbs4j.testing.Rdma;
import java.util.List;

@Rdma.Required
class RdmaStreamTest extends StreamContract {
    @Override
    Transport open(TransportOptions options, boolean client) {
        return Transport.rdma(options.devices(List.of(client ? Rdma.device() : Rdma.peerDevice())));
    }

    /** An emulated processor would take minutes for so many. */
    @Override
    int grantsToRepeatAKey() {
        return Rdma.kind().equals("guest") ? 16 : super.grantsToRepeatAKey();
    }
}
