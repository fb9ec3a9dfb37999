package io.verbs4j.internal.ports;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.internal.ports.PortPairing.Pair;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PortRulesTest {
    private static PortTraits port(String device, boolean usable, String subnet) {
        List<PortAddress> addresses = subnet.isEmpty() ? List.of() : List.of(new PortAddress(3, true, true, subnet));
        return new PortTraits(
                device, 1, subnet.isEmpty() ? "InfiniBand" : "RoCE", usable, 400, "", "", addresses, List.of(0xffff));
    }

    @Test
    void subnetsOutweighNamesAndLinkLayersAreNotMixed() {
        PortPairing pairing = new PortPairing(
                List.of(port("a", true, "10.0.1.0/24"), port("b", true, "10.0.2.0/24"), port("c", true, "")),
                List.of(port("a", true, ""), port("b", true, "10.0.1.0/24"), port("c", true, "10.0.2.0/24")));

        assertThat(pairing.best(Set.of())).containsExactly(new Pair(0, 1), new Pair(1, 2), new Pair(2, 0));
        assertThat(pairing.all()).hasSize(5);
    }

    @Test
    void portThatIsDownShiftsNoOtherAndAnAnswerOutweighsLikeness() {
        List<PortTraits> whole = List.of(port("a", true, ""), port("b", true, ""), port("c", true, ""));
        PortPairing pairing = new PortPairing(List.of(port("a", false, ""), whole.get(1), whole.get(2)), whole);

        assertThat(pairing.best(Set.of())).containsExactly(new Pair(1, 1), new Pair(2, 2));
        assertThat(pairing.best(Set.of(new Pair(1, 0)))).containsExactly(new Pair(1, 0), new Pair(2, 2));
    }

    @ParameterizedTest
    @CsvSource({
        "ffff,           ffff,           ffff",
        "7fff 9234,      7fff 9234,      9234",
        "ffff 9234,      7fff 9234,      9234",
        "7fff 8001 9234, 7fff 9234 8001, 8001",
        "7fff 1234,      7fff 9234,      9234",
        "7fff,           ffff,           ffff",
        "7fff 1234,      7fff 1234,",
        "7fff 9234,      7fff 9235,",
        "8000 0000,      8000 0000,",
    })
    void partitionHasAFullMemberAndIfPossibleTwo(String ours, String theirs, String chosen) {
        assertThat(Partitions.common(keys(ours), keys(theirs)))
                .isEqualTo(
                        chosen == null
                                ? OptionalInt.empty()
                                : OptionalInt.of(keys(chosen).getFirst()));
    }

    private static List<Integer> keys(String table) {
        return Stream.of(table.split(" ")).map(HexFormat::fromHexDigits).toList();
    }
}
