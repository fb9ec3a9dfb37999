package io.verbs4j;

import io.verbs4j.testing.Rdma;
import org.junit.jupiter.api.AfterEach;

/** Two EFAs, of which the near one knows the way to the far one. */
abstract class TwoSrdSides {
    final SrdSide near = new SrdSide(Rdma.device());
    final SrdSide far = new SrdSide(Rdma.peerDevice());
    final AddressHandle toFar = near.handleOf(far);
    final RemoteRegion remote = far.region.remoteView();

    @AfterEach
    final void close() {
        near.close();
        far.close();
    }
}
