package io.verbs4j.transport.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PortPairingTest {
    private static List<Hello.PortOffer> ports(String... addresses) {
        return Stream.of(addresses)
                .map(address -> new Hello.PortOffer("port", address.isEmpty() ? "InfiniBand" : "RoCE", address))
                .toList();
    }

    @Test
    void portsOfOneSubnetAreTriedFirstAndNetworksAreNotMixed() {
        PortPairing pairing =
                new PortPairing(ports("0a000101", "0a000201", ""), ports("", "0a000209", "0a000109"), Set.of());

        assertThat(pairing.nextRound())
                .containsExactly(new PortPairing.Pair(0, 2), new PortPairing.Pair(1, 1), new PortPairing.Pair(2, 0));
    }

    @Test
    void laterRoundsTryOnlyThePortsThatAreLeft() {
        PortPairing pairing = new PortPairing(ports("", "", ""), ports("", "", ""), Set.of());
        pairing.confirm(pairing.nextRound().getFirst());

        assertThat(pairing.nextRound()).containsExactly(new PortPairing.Pair(1, 2), new PortPairing.Pair(2, 1));
        assertThat(pairing.nextRound()).isEmpty();
    }
}
