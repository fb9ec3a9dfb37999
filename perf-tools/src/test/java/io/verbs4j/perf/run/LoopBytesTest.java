package io.verbs4j.perf.run;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.Device;
import io.verbs4j.Mtu;
import io.verbs4j.Port;
import io.verbs4j.perf.connect.Endpoint;
import io.verbs4j.perf.connect.Endpoint.Shape;
import io.verbs4j.perf.connect.Endpoint.Share;
import io.verbs4j.perf.connect.Opening;
import io.verbs4j.perf.connect.Route;
import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Verb;
import io.verbs4j.testing.SoftRoce;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The timed loops move the bytes that they claim to, and to the offsets that perftest uses. */
@SoftRoce.Required
class LoopBytesTest {
    private static final Opening OPENING = new Opening(4096, 64, Mtu.MTU_1024);

    @AfterEach
    void restoreCalls() {
        System.clearProperty("verbs4j.criticalCalls");
    }

    @ParameterizedTest
    @CsvSource({
        // tool, size, queue pairs, list, inline, then the step and the number of places that must be filled
        "WRITE_BW,  2,     2, 1, 0,   64,   64",
        "WRITE_BW,  100,   1, 1, 128, 128,  32",
        "WRITE_BW,  1300,  1, 1, 0,   1344, 3",
        "WRITE_BW,  10,    2, 4, 0,   64,   4",
        "WRITE_BW,  20000, 2, 1, 0,   0,    1",
        "READ_BW,   33,    2, 1, 0,   64,   64",
        "READ_BW,   2049,  1, 4, 0,   0,    1",
        "READ_LAT,  700,   1, 1, 0,   0,    1",
        "WRITE_LAT, 200,   1, 1, 220, 0,    1",
    })
    void fillsExactlyTheExpectedPlaces(
            Tool tool, int size, int queuePairs, int list, int inline, int step, int places) {
        System.setProperty("verbs4j.criticalCalls", "always");
        Load load = new Load(List.of(size), 132, 0, 0, queuePairs, 16, 4, list, true);
        int slot = OPENING.slot(size);
        try (Device device = Device.open(SoftRoce.device());
                Endpoint endpoint =
                        new Endpoint(route(device.port(1)), new Shape(tool, load, 1, slot, inline, true, true))) {
            Share share = endpoint.connect(endpoint.keys()).getFirst();
            MemorySegment local = share.connections().getFirst().local().segment();
            MemorySegment target = endpoint.target().segment();
            MemorySegment from = tool.verb() == Verb.READ ? target : local;
            MemorySegment to = (tool.verb() == Verb.READ ? local : target).fill((byte) 0);
            byte[] payload = new byte[slot * queuePairs];
            new Random(size).nextBytes(payload);
            from.copyFrom(MemorySegment.ofArray(payload));

            Loop loop = tool.measuresBandwidth()
                    ? new BandwidthLoop(share, tool.verb(), load, OPENING)
                    : tool.pingPongs() ? new WriteLatencyLoop(share, target, true) : new ReadLatencyLoop(share);
            loop.prepare(size, load.iterations(), inline > 0);
            loop.run();

            if (tool.pingPongs()) {
                payload[size - 1] = (byte) load.iterations();
            }
            byte[] expected = new byte[payload.length];
            for (int start = 0; start < expected.length; start += slot) {
                for (int place = 0; place < places; place++) {
                    System.arraycopy(payload, start + place * step, expected, start + place * step, size);
                }
            }
            assertThat(to.toArray(JAVA_BYTE)).isEqualTo(expected);
            assertThat(loop.progress()).isEqualTo(load.iterations() * queuePairs);
        }
    }

    private static Route route(Port port) {
        return new Route(port, port.preferredGid().orElseThrow(), Mtu.MTU_1024, 4);
    }
}
