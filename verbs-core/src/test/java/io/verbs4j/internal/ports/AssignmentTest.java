package io.verbs4j.internal.ports;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AssignmentTest {
    @Test
    void findsWhatTryingEverythingFinds() {
        SplittableRandom random = new SplittableRandom(1);
        for (int trial = 0; trial < 2000; trial++) {
            int columns = random.nextInt(6);
            int[][] weights = new int[random.nextInt(6)][];
            Arrays.setAll(
                    weights,
                    _ -> random.ints(columns, -3, 9)
                            .map(weight -> Math.max(0, weight))
                            .toArray());

            int[] chosen = Assignment.best(weights.length, columns, (row, column) -> weights[row][column]);
            int[] rows = IntStream.range(0, weights.length)
                    .filter(row -> chosen[row] != Assignment.NONE)
                    .toArray();

            assertThat(Arrays.stream(rows).map(row -> chosen[row]).boxed()).doesNotHaveDuplicates();
            assertThat(Arrays.stream(rows).map(row -> weights[row][chosen[row]]).boxed())
                    .doesNotContain(0);
            assertThat(Arrays.stream(rows).map(row -> weights[row][chosen[row]]).sum())
                    .isEqualTo(best(weights, 0, 0));
        }
    }

    private static int best(int[][] weights, int row, int taken) {
        if (row == weights.length) {
            return 0;
        }
        return IntStream.range(0, weights[row].length)
                .filter(column -> (taken >> column & 1) == 0)
                .map(column -> weights[row][column] + best(weights, row + 1, taken | 1 << column))
                .reduce(best(weights, row + 1, taken), Math::max);
    }
}
