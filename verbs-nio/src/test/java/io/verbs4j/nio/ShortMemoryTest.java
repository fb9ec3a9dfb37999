package io.verbs4j.nio;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.transport.Transport;
import io.verbs4j.transport.TransportOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Channels whose pinned memory holds less than their programs write. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ShortMemoryTest {
    @Test
    void headersDoNotUseUpTheRoomOfSingleBytes() throws Exception {
        try (Hosts hosts = Hosts.on(
                Transport.inProcess(TransportOptions.defaults().engines(0)),
                Transport.inProcess(TransportOptions.defaults().engines(0)))) {
            Hosts.Pair pair = hosts.connect();
            byte[] bytes = Hosts.bytes(256 << 10);
            for (int at = 0; at < bytes.length; at++) {
                pair.client().write(ByteBuffer.wrap(bytes, at, 1));
            }
            pair.client().shutdownOutput();

            assertThat(Hosts.readToEnd(pair.server())).isEqualTo(bytes);
            hosts.closeOpened();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void bothEndsMayWriteBeforeEitherReads(int engines) throws Exception {
        TransportOptions options = TransportOptions.defaults().engines(engines).memoryBudget(1 << 20);
        try (Hosts hosts = Hosts.on(Transport.inProcess(options), Transport.inProcess(options))) {
            List<SocketChannel> ends = new ArrayList<>();
            for (int i = 0; i < 8; i++) {
                Hosts.Pair pair = hosts.connect();
                ends.addAll(List.of(pair.client(), pair.server()));
            }
            byte[] bytes = Hosts.bytes(200_000);
            for (SocketChannel end : ends) {
                for (int at = 0; at < bytes.length; at += 1000) {
                    end.write(ByteBuffer.wrap(bytes, at, 1000));
                }
                end.shutdownOutput();
            }

            for (SocketChannel end : ends) {
                assertThat(Hosts.readToEnd(end)).isEqualTo(bytes);
            }
            assertThat(hosts.bytesOverRdma()).isGreaterThanOrEqualTo((long) ends.size() * bytes.length);
            hosts.closeOpened();
        }
    }
}
