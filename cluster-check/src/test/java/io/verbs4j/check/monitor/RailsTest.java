package io.verbs4j.check.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.check.baseline.MadeUpHosts;
import io.verbs4j.tools.host.PortInfo;
import java.util.List;
import org.junit.jupiter.api.Test;

class RailsTest {
    private static final int NONE = -1;

    private final Rails rails = new Rails();

    /** The host has three cards, numbered from the first. Their numbers decide their names and PCI addresses. */
    private static Announcement host(int first, int down) {
        List<MadeUpHosts.Card> cards = MadeUpHosts.cards(first + 3).subList(first, first + 3);
        if (down != NONE) {
            cards.get(down).state = PortInfo.DOWN;
        }
        return new Announcement(
                "",
                0,
                cards.stream()
                        .map(card -> new Announcement.Entry(card.port(), null))
                        .toList());
    }

    private List<String> pair(Announcement self, Announcement peer) {
        return rails.between(self, peer).stream()
                .map(rail -> rail.ends.client().port().device()
                        + (rail.isGuess() ? " ? " : " = ")
                        + rail.ends.server().port().device())
                .toList();
    }

    @Test
    void portsWhoseCounterpartsAreDownAreNotPairedWithEachOther() {
        assertThat(pair(host(0, 0), host(0, 1))).containsExactly("mlx5_2 = mlx5_2");
    }

    @Test
    void theOrderOfAnotherKindsPortsIsOnlyAGuessWhileOneIsDown() {
        assertThat(pair(host(0, NONE), host(5, NONE)))
                .containsExactly("mlx5_0 = mlx5_5", "mlx5_1 = mlx5_6", "mlx5_2 = mlx5_7");
        assertThat(pair(host(0, NONE), host(5, 0))).hasSize(2).allMatch(rail -> rail.contains("?"));
        assertThat(pair(host(0, 0), host(5, 2))).hasSize(2).allMatch(rail -> rail.contains("?"));
    }

    @Test
    void portsThatHaveAnsweredStayPairedWhenAnotherGoesDown() {
        rails.between(host(0, NONE), host(5, NONE)).forEach(Rails.Rail::noteAnswer);

        assertThat(pair(host(0, NONE), host(5, 0))).containsExactly("mlx5_1 = mlx5_6", "mlx5_2 = mlx5_7");
        assertThat(pair(host(0, 0), host(5, 2))).containsExactly("mlx5_1 = mlx5_6", "mlx5_2 ? mlx5_5");
    }
}
