package io.verbs4j.transport.simulator;

import static io.verbs4j.transport.simulator.Scene.planes;
import static io.verbs4j.transport.simulator.World.MILLISECOND;
import static io.verbs4j.transport.simulator.World.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.Access;
import io.verbs4j.transport.Grant;
import io.verbs4j.transport.internal.nic.RequestLimits;
import io.verbs4j.transport.internal.wire.RailKeys;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;

/** How rails are found, chosen, lost and found again with default options. All times are the simulated clock's. */
class FabricsTest {
    private static final int SEEDS = 10;

    private long seed;

    @BeforeEach
    void takeSeed(RepetitionInfo repetition) {
        seed = repetition.getCurrentRepetition();
    }

    private Scene scene(List<Card> ofClient, List<Card> ofServer) {
        return new Scene(seed, false, ofClient, ofServer);
    }

    private static List<Card> inPartitions(Integer... keys) {
        return List.of(Card.plain(0).withPartitions(List.of(keys)));
    }

    @RepeatedTest(SEEDS)
    void partitionOfAFullMemberIsTaken() throws IOException {
        for (List<Card> ofServer : List.of(inPartitions(0x7fff, 0x9234), inPartitions(0x7fff, 0x8005, 0x1234))) {
            try (Scene scene = scene(inPartitions(0x7fff, 0x9234), ofServer)) {
                scene.connect().share(false).exchange();
                assertThat(scene.endpoint.rails()).hasSize(1);
            }
        }
    }

    @RepeatedTest(1)
    void lackOfAPartitionIsNamed() {
        try (Scene scene = scene(inPartitions(0x7fff, 0x9234), inPartitions(0x7fff, 0x9235))) {
            assertThatThrownBy(scene::connect)
                    .hasMessageContainingAll("no partition", "[0x7fff, 0x9234]", "[0x7fff, 0x9235]");
        }
    }

    @RepeatedTest(SEEDS)
    void eightPortsFindTheFourOfThePeerWhereverTheyAre() throws IOException {
        try (Scene scene =
                scene(planes(0, 1, 2, 3, 4, 5, 6, 7), planes(7, 4, 6, 5)).connect()) {
            assertThat(scene.world.now).isLessThan(SECOND);
            scene.awaitRails(4, SECOND);
            scene.share(false).exchange();
            assertThat(scene.endpoint.rails())
                    .containsExactlyInAnyOrder("nic4 port 1", "nic5 port 1", "nic6 port 1", "nic7 port 1");
        }
    }

    @RepeatedTest(2)
    void thirtyTwoPortsInReverseAllFindTheirPartners() throws IOException {
        List<Card> cards = planes(IntStream.range(0, 32).toArray());
        try (Scene scene = scene(cards, cards.reversed()).connect()) {
            scene.awaitRails(32, 60 * SECOND);
            scene.share(false).exchange();
        }
    }

    @RepeatedTest(SEEDS)
    void portThatIsDownShiftsNothingAndJoinsWhenItComesUp() throws IOException {
        try (Scene scene = scene(planes(0, 1, 2, 3), planes(0, 1, 2, 3))) {
            scene.nicOf(scene.server, 1).setDown(true);
            scene.world.runFor(SECOND);
            scene.connect().share(false);
            assertThat(scene.endpoint.rails()).containsExactly("nic0 port 1", "nic2 port 1", "nic3 port 1");
            assertThat(scene.client.provider.fabric.links).hasSize(6);

            scene.nicOf(scene.server, 1).setDown(false);
            scene.awaitRails(4, SECOND);
            scene.exchange();
            assertThat(scene.news).containsExactly("added nic1 port 1");
            assertThat(scene.takeBusyPorts()).contains(1);
        }
    }

    @RepeatedTest(SEEDS)
    void portsThatReachNothingAreNamedAtTheTimeout() {
        try (Scene scene = scene(planes(0, 1), planes(2, 3))) {
            assertThatThrownBy(scene::connect)
                    .hasMessageContainingAll("no RDMA port reaches it", "No packet got through");
            assertThat(scene.world.now).isBetween(30 * SECOND, 31 * SECOND);
        }
    }

    @RepeatedTest(SEEDS)
    void connectingOutlastsAFlap() throws IOException {
        try (Scene scene = scene(planes(0), planes(0))) {
            scene.world.after(
                    10 * SECOND, strike(scene.nicOf(seed % 2 == 0 ? scene.client : scene.server, 0), (int) seed % 3));
            scene.world.runFor(SECOND);
            scene.connect().share(false).exchange();

            assertThat(scene.world.now).isBetween(10 * SECOND, 16 * SECOND);
        }
    }

    @RepeatedTest(SEEDS)
    void bondGetsSeveralLinks() throws IOException {
        try (Scene scene = scene(planes(0), List.of(Card.plain(0).withLanes(4))).connect()) {
            scene.world.runFor(SECOND);
            scene.share(false).exchange();
            assertThat(scene.nicOf(scene.client, 0).openLinks).hasSize(4);
            assertThat(scene.endpoint.rails()).containsExactly("nic0 port 1");
        }
    }

    @RepeatedTest(SEEDS)
    void slowPortCarriesTransfersAndMessagesOnlyWhileNoFastOneWorks() throws IOException {
        List<Card> cards = List.of(Card.plain(0), Card.plain(1).withGbps(100));
        try (Scene scene = scene(cards, cards).connect().share(false)) {
            scene.exchange();
            assertThat(scene.takeBusyPorts()).containsExactly(0);

            scene.nicOf(scene.client, 0).setDown(true);
            scene.exchange();
            assertThat(scene.takeBusyPorts()).contains(1);

            scene.nicOf(scene.client, 0).setDown(false);
            scene.world.runFor(2 * SECOND);
            scene.exchange();
            assertThat(scene.takeBusyPorts()).containsExactly(0);
            assertThat(scene.endpoint.rails()).containsExactly("nic0 port 1", "nic1 port 1");
        }
    }

    @RepeatedTest(SEEDS)
    void gpuUsesItsNearestNicAndThenTheNextThatReachesIt() throws IOException {
        List<Card> cards = List.of(
                Card.plain(0).withGpuDistance(RailKeys.OUT_OF_REACH),
                Card.plain(1).withGpuDistance(3),
                Card.plain(2));
        try (Scene scene = scene(cards, cards).connect().share(true)) {
            scene.exchange();
            assertThat(scene.takeBusyPorts()).containsExactly(2);

            scene.nicOf(scene.server, 2).reset();
            scene.awaitRails(2, SECOND);
            scene.exchange();
            assertThat(scene.takeBusyPorts()).containsExactly(1);
        }
    }

    @RepeatedTest(SEEDS)
    void transferThatNoNicCanDoFailsAlone() throws IOException {
        try (Scene scene = scene(planes(0), List.of(Card.plain(0).withGpuDistance(RailKeys.OUT_OF_REACH)))
                .connect()
                .share(false)) {
            Grant onGpu = scene.atServer
                    .grant(scene.server.newBuffer(100, true).buffer(), 0, 100, Access.REMOTE_READ)
                    .join();
            CompletableFuture<Void> read =
                    scene.endpoint.read(scene.client.newBuffer(100, false).buffer(), onGpu.remote());

            assertThat(scene.exchange()).isLessThan(SECOND);
            assertThatThrownBy(read::join).hasMessageContaining("cannot register that GPU's memory");
            scene.exchange();
        }
    }

    @RepeatedTest(SEEDS)
    void eachKindOfFaultFailsOverWithinASecondAndTheRailComesBack() throws IOException {
        RequestLimits limits = new RequestLimits(4096, 4096, 1 << 30, seed % 2 == 0, false, Card.PATIENCE);
        List<Card> cards =
                List.of(Card.plain(0).withLimits(limits), Card.plain(1).withLimits(limits));
        try (Scene scene = scene(cards, cards).connect().share(false)) {
            for (int fault = 0; fault < 6; fault++) {
                // It is always the rail of the messages that fails.
                String port = scene.endpoint.rails().getFirst();
                SimulatedNic nic = scene.nicOf(fault < 3 ? scene.client : scene.server, port.charAt(3) - '0');
                Runnable repair = strike(nic, fault % 3);
                assertThat(scene.exchange()).as("Fault %d", fault).isLessThan(SECOND);

                scene.world.runFor(20 * SECOND);
                repair.run();
                scene.awaitRails(2, 6 * SECOND);
                scene.world.runFor(15 * SECOND);
                assertThat(scene.news).containsExactly("lost " + port, "added " + port);
                scene.news.clear();
            }
        }
    }

    private static Runnable strike(SimulatedNic nic, int kind) {
        if (kind == 0) {
            nic.setDown(true);
            return () -> nic.setDown(false);
        }
        if (kind == 1) {
            nic.reset();
            return nic::comeBack;
        }
        nic.isBlocked = true;
        return nic::unblock;
    }

    @RepeatedTest(3 * SEEDS)
    void onlyRailMayBeAwayForAMinute() throws IOException {
        try (Scene scene = scene(planes(0), planes(0)).connect().share(false)) {
            scene.world.runFor(scene.world.spread(MILLISECOND, 20 * SECOND));
            LongSupplier exchange = scene.startExchange();
            scene.world.runFor(scene.world.spread(100, MILLISECOND));
            scene.world.after(
                    60 * SECOND, strike(scene.nicOf(seed % 2 == 0 ? scene.client : scene.server, 0), (int) seed % 3));
            // Where TCP shares the link, its pauses double, and it may next try after twice as long.
            scene.network.stalledUntil = seed > 2 * SEEDS ? scene.world.now + 121 * SECOND : 0;

            assertThat(exchange.getAsLong()).isLessThan(130 * SECOND);
            scene.exchange();
            assertThat(scene.ends).isEmpty();
        }
    }

    @RepeatedTest(SEEDS)
    void railThatStaysAwayEndsTheConnectionAfterThePeerTimeout() throws IOException {
        try (Scene scene = scene(planes(0), planes(0)).connect()) {
            scene.nicOf(scene.client, 0).setDown(true);
            scene.world.runFor(149 * SECOND);
            assertThat(scene.ends).isEmpty();
            scene.world.runFor(2 * SECOND);

            assertThat(scene.ends)
                    .hasSize(2)
                    .allMatch(cause -> cause.getMessage().contains("The port is down"));
        }
    }

    @RepeatedTest(SEEDS)
    void closeWaitsThroughAnOutageOnlyToSaveMessages() throws IOException {
        for (boolean hasMessage : List.of(false, true)) {
            try (Scene scene = scene(planes(0), planes(0)).connect()) {
                scene.world.after(60 * SECOND, strike(scene.nicOf(scene.client, 0), (int) seed % 3));
                if (hasMessage) {
                    assertThat(scene.endpoint.send(new byte[8])).isNotCompletedExceptionally();
                }
                scene.endpoint.close();

                assertThat(scene.world.now / SECOND).isBetween(hasMessage ? 60L : 10L, hasMessage ? 65L : 11L);
            }
        }
    }

    @RepeatedTest(SEEDS)
    void peerMayPauseForAMinuteAndCostsNoRail() throws IOException {
        try (Scene scene = scene(planes(0, 1), planes(0, 1)).connect().share(false)) {
            scene.server.driver.frozenUntil = scene.world.now + 60 * SECOND;

            assertThat(scene.exchange()).isGreaterThan(59 * SECOND);
            assertThat(scene.news).isEmpty();
        }
    }
}
