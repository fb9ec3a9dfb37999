package io.verbs4j.transport;

import static io.verbs4j.transport.Peer.WAIT;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.Rdma;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The contract on real devices, with every rail on the wire between them. */
@Rdma.Required
class RdmaTest extends TransportContract {
    @Override
    Transport open(TransportOptions options, boolean client) {
        List<String> devices = List.of(Rdma.device(), Rdma.peerDevice());
        return Transport.rdma(options.devices(client ? devices : devices.reversed()));
    }

    @Test
    void inProcessTransportIsNeverTakenForARealOne() {
        try (Transport local = Transport.inProcess()) {
            assertThatThrownBy(local.connect(pair.listener.address(), new Peer(), WAIT)::join)
                    .hasMessageContaining("this side has [in-process");
        }
    }
}
