package io.verbs4j.bench.versus;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.bench.versus.Finding.Sample;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FindingTest {
    @Test
    void rowHasTheMediansAndTheQuartiles() {
        List<Sample> samples = Stream.of(9, 1, 8, 2, 7, 3, 6, 4, 5)
                .map(ratio -> Sample.ratio(2.0 * ratio, 2))
                .toList();

        assertThat(new Finding("x", samples, true).row()).isEqualTo("| x | 10.00 | 2.00 | 5.00 | 3.00 to 7.00 |");
    }

    @Test
    void contendersTakeTurnsAtGoingFirst() throws Exception {
        List<String> order = new ArrayList<>();
        List<Trials.Pair<Boolean>> pairs = new Trials(3).alternate(() -> order.add("ours"), () -> !order.add("C"));

        assertThat(order).containsExactly("ours", "C", "C", "ours", "ours", "C");
        assertThat(pairs).containsOnly(new Trials.Pair<>(true, false));
    }
}
