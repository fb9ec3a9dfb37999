package io.verbs4j.check.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.baseline.MadeUpHosts;
import io.verbs4j.tools.host.PortInfo;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RailSearchTest {
    private static final int NONE = -1;

    private boolean allWereReached = true;
    private long nanos;
    private final RailMemory rails = new RailMemory(() -> nanos);

    /** The host has three cards, numbered from the first. Their numbers decide their names and PCI addresses. */
    private static Announcement host(int first, int down) {
        return host(first, 3, cards -> {
            if (down != NONE) {
                cards.get(down).state = PortInfo.DOWN;
            }
        });
    }

    private static Announcement host(int first, int count, Consumer<List<MadeUpHosts.Card>> change) {
        List<MadeUpHosts.Card> cards = MadeUpHosts.cards(first + count).subList(first, first + count);
        change.accept(cards);
        return new Announcement(
                "",
                0,
                "",
                cards.stream()
                        .map(card -> new Announcement.Entry(card.port(), new Announcement.Target(0, "")))
                        .toList());
    }

    private List<String> pair(Announcement self, Announcement peer) {
        return RailSearch.between(rails, self, peer).stream()
                .map(rail -> rail.ends().client().port().device()
                        + (rail.isGuess() ? " ? " : " = ")
                        + rail.ends().server().port().device())
                .toList();
    }

    @Test
    void portsWhoseCounterpartsAreDownAreNotPairedWithEachOther() {
        assertThat(pair(host(0, 0), host(0, 1))).containsExactly("mlx5_2 = mlx5_2");
    }

    /** Probes for twenty rounds, and returns the ports that lost any. Two ports answer each other if the map gives them the same rail. */
    private Set<String> losers(Map<String, Integer> railOfDevice, Announcement self, Announcement... peers) {
        IntStream.range(0, PeerGroup.COUNT).forEach(group -> rails.noteAllMet(group, allWereReached));
        Set<String> losers = new TreeSet<>();
        for (int round = 0; round < 20; round++) {
            for (Announcement peer : peers) {
                for (Rail rail : RailSearch.between(rails, self, peer)) {
                    String ours = rail.ends().client().port().device();
                    if (railOfDevice
                            .get(ours)
                            .equals(railOfDevice.get(rail.ends().server().port().device()))) {
                        rail.noteAnswer();
                    } else {
                        rail.noteMiss();
                        if (rail.countsLoss()) {
                            losers.add(ours);
                        }
                    }
                }
            }
        }
        return losers;
    }

    private static Map<String, Integer> cabled(int five, int six, int seven) {
        return Map.of("mlx5_0", 0, "mlx5_1", 1, "mlx5_2", 2, "mlx5_5", five, "mlx5_6", six, "mlx5_7", seven);
    }

    @Test
    void theCounterpartsOnAnotherKindOfHostAreFoundInAnyOrder() {
        assertThat(losers(cabled(2, 0, 1), host(0, NONE), host(5, NONE))).isEmpty();
        assertThat(pair(host(0, NONE), host(5, NONE)))
                .containsExactly("mlx5_0 = mlx5_6", "mlx5_1 = mlx5_7", "mlx5_2 = mlx5_5");
    }

    @Test
    void aPortWhoseCounterpartHasNeverBeenUpLosesNothing() {
        assertThat(losers(cabled(2, 1, 0), host(0, NONE), host(5, 1))).isEmpty();
        assertThat(pair(host(0, NONE), host(5, 1))).containsExactly("mlx5_0 = mlx5_7", "mlx5_2 = mlx5_5");
    }

    @Test
    void aDeadPortBesideASpareLosesItsProbes() {
        assertThat(losers(cabled(0, 9, 2), host(5, 0), host(0, 0))).containsExactly("mlx5_6");
    }

    @Test
    void aPortThatAnotherPeerAnswersIsNotBlamedForALeftoverPair() {
        assertThat(losers(cabled(0, 1, 2), host(0, 0), host(5, 2), host(0, NONE)))
                .isEmpty();
    }

    @Test
    void aPortWhoseOnlyCounterpartIsDownIsNotBlamedForAnotherKindsPorts() {
        assertThat(losers(cabled(0, 1, 9), host(0, NONE), host(0, 2), host(5, NONE)))
                .isEmpty();
    }

    @Test
    void aGuessCountsNoLossUntilEveryPeerHasBeenMet() {
        for (int round = 0; round < 50; round++) {
            List<Rail> guesses = RailSearch.between(rails, host(0, NONE), host(5, NONE));
            assertThat(guesses).hasSize(3).noneMatch(Rail::countsLoss);
            guesses.forEach(Rail::noteMiss);
        }
    }

    @Test
    void theSameNamesAndAddressesOnAnotherMachineAreOnlyAGuess() {
        List<Announcement.Entry> ports = host(0, NONE).ports();
        Announcement self = new Announcement("", 0, "one", ports);

        assertThat(pair(self, new Announcement("", 0, "one", ports))).hasSize(3).allMatch(rail -> rail.contains("="));
        assertThat(pair(self, new Announcement("", 0, "other", ports)))
                .hasSize(3)
                .allMatch(rail -> rail.contains("?"));
    }

    private static final Announcement TWO_PORTS = host(0, 2, _ -> {});

    /** The peer's two ports and the first two of this host's share one fabric. */
    private static Map<String, Integer> flat(int seven) {
        return Map.of("mlx5_0", 0, "mlx5_1", 0, "mlx5_5", 0, "mlx5_6", 0, "mlx5_7", seven);
    }

    @Test
    void aSurplusPortSharesOneOfThePeersAndLosesProbesOnceItDies() {
        assertThat(losers(flat(0), host(5, NONE), TWO_PORTS)).isEmpty();
        assertThat(pair(host(5, NONE), TWO_PORTS)).hasSize(3).allMatch(rail -> rail.contains("="));
        assertThat(losers(flat(9), host(5, NONE), TWO_PORTS)).containsExactly("mlx5_7");
    }

    @Test
    void aSurplusPortThatHasNeverWorkedLosesProbesOnAFlatFabric() {
        assertThat(losers(flat(9), host(5, 3, cards -> cards.get(2).lanes = 1), TWO_PORTS))
                .containsExactly("mlx5_7");
    }

    @Test
    void aSurplusPortWithAnotherJobMayHaveAFabricOfItsOwn() {
        Announcement self = host(5, 3, cards -> cards.subList(0, 2).forEach(card -> card.besideGpu = true));

        assertThat(losers(flat(9), self, TWO_PORTS)).isEmpty();
    }

    @Test
    void aPortOnARailThatNoPeerHasLosesNothingAndTriesAgainOnlyAfterARest() {
        assertThat(losers(cabled(0, 1, 2), host(5, NONE), TWO_PORTS)).isEmpty();
        assertThat(pair(host(5, NONE), TWO_PORTS)).containsExactly("mlx5_5 = mlx5_0", "mlx5_6 = mlx5_1");

        nanos += Duration.ofMinutes(11).toNanos();
        assertThat(losers(flat(9), host(5, NONE), TWO_PORTS)).containsExactly("mlx5_7");
    }

    @Test
    void aPortKeepsItsTwinThoughAnotherSharesIt() {
        Announcement self = host(0, NONE);
        rails.noteAnswer(new RailMemory.Wiring("mlx5_2 port 1", "", "mlx5_0 port 1", "0000:10:00.0"));

        assertThat(pair(self, TWO_PORTS)).containsExactly("mlx5_0 = mlx5_0", "mlx5_1 = mlx5_1", "mlx5_2 = mlx5_0");
    }

    @Test
    void aPortThatWasAnsweredBeforeARestartLosesProbesToThatKindOnly() {
        Announcement self = host(5, 2, _ -> {});
        rails.recall("mlx5_6 port 1", List.of("mlx5_0 port 1"));

        assertThat(losers(cabled(1, 9, 9), self, host(1, 2, _ -> {}))).isEmpty();
        assertThat(losers(flat(9), self, host(0, 1, _ -> {}))).isEmpty();
        assertThat(rails.answerersOf("mlx5_6 port 1")).containsExactly("mlx5_0 port 1");

        rails.forget();
        rails.recall("mlx5_6 port 1", List.of("mlx5_0 port 1"));
        assertThat(losers(cabled(0, 9, 9), self, host(0, 1, _ -> {}))).containsExactly("mlx5_6");
    }

    @Test
    void aPortIsNotBlamedWhileItsCounterpartMayBeOnAHostThatIsOff() {
        allWereReached = false;
        assertThat(losers(cabled(0, 1, 9), host(5, NONE), host(0, NONE))).isEmpty();

        allWereReached = true;
        assertThat(losers(cabled(0, 1, 9), host(5, NONE), host(0, NONE))).containsExactly("mlx5_7");
    }

    @Test
    void aSurplusPortMayShareASecondFabricWithAHostThatIsOff() {
        allWereReached = false;

        assertThat(losers(flat(9), host(5, NONE), TWO_PORTS)).isEmpty();
    }

    @Test
    void anyPeerMayShowThatTheFabricIsFlat() {
        Announcement self = host(5, 2, _ -> {});
        Announcement small = host(0, 1, _ -> {});
        Map<String, Integer> sixIsDead = Map.of("mlx5_0", 0, "mlx5_1", 0, "mlx5_2", 0, "mlx5_5", 0, "mlx5_6", 9);
        losers(sixIsDead, self, small, host(1, 2, _ -> {}));

        assertThat(losers(sixIsDead, self, small)).containsExactly("mlx5_6");
    }

    @Test
    void aHostThatReachesNothingLosesProbesOnEveryPort() {
        assertThat(losers(cabled(7, 8, 9), host(0, NONE), host(5, 1))).hasSize(3);
    }

    @Test
    void portsThatHaveAnsweredStayPairedWhenAnotherGoesDown() {
        RailSearch.between(rails, host(0, NONE), host(5, NONE)).forEach(Rail::noteAnswer);

        assertThat(pair(host(0, NONE), host(5, 0))).containsExactly("mlx5_1 = mlx5_6", "mlx5_2 = mlx5_7");
        assertThat(pair(host(0, 0), host(5, 2))).containsExactly("mlx5_1 = mlx5_6");
    }
}
