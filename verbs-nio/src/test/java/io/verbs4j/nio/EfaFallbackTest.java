package io.verbs4j.nio;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.NoSuchDeviceException;
import io.verbs4j.testing.Efa;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** A host whose only RDMA devices are EFAs. */
@Efa.Required
class EfaFallbackTest {
    @Test
    void theTransportSaysAtOnceThatItDoesNotRunThere() {
        assertThatThrownBy(() -> Transport.rdma(TransportOptions.defaults()))
                .isInstanceOf(NoSuchDeviceException.class)
                .hasMessageContaining("does not run on AWS's Elastic Fabric Adapter");
    }

    @Test
    void channelsFallBackToTcp() throws Exception {
        try (ServerSocketChannel listener = ServerSocketChannel.open().bind(Hosts.ANY_PORT);
                Program writer = FullWriter.start(
                        Project.java(),
                        listener.getLocalAddress(),
                        "close",
                        "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED");
                SocketChannel accepted = listener.accept()) {
            byte[] received = Hosts.readToEnd(accepted);

            assertThat(Arrays.mismatch(received, FullWriter.BYTES)).isEqualTo(-1);
            assertThat(writer.finish().requireSuccess().err()).contains("TCP", "Elastic Fabric Adapter");
        }
    }
}
