package io.verbs4j.perf.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TimelineTest {
    @Test
    void peakIsTheBestOfEverySpan() {
        for (int seed = 0; seed < 2000; seed++) {
            Random random = new Random(seed);
            int marks = 2 + random.nextInt(60);
            long[] times = new long[marks];
            long[] posted = new long[marks];
            long[] completed = new long[marks];
            Timeline timeline = new Timeline(marks);
            double best = 0;
            for (int to = 0; to < marks; to++) {
                if (to > 0) {
                    times[to] = times[to - 1] + 1 + random.nextInt(1 << random.nextInt(1, 20));
                    completed[to] = completed[to - 1] + 1 + random.nextInt(100);
                    posted[to] = Math.max(posted[to - 1], completed[to] + random.nextInt(128));
                }
                timeline.mark(times[to], posted[to], completed[to]);
                for (int from = 0; from < to; from++) {
                    best = Math.max(best, 1e9 * (completed[to] - posted[from]) / (times[to] - times[from]));
                }
            }
            assertThat(timeline.peakRate()).as("seed %d", seed).isCloseTo(best, withinPercentage(1e-6));
        }
    }

    @Test
    void threadsAddUpWhileTheyOverlap() {
        Timeline early = new Timeline(1001);
        Timeline late = new Timeline(1001);
        for (int count = 0; count <= 1000; count++) {
            early.mark(count * 1000L, count, count);
            late.mark(count * 1000L + 500_500, count, count);
        }
        Timeline joint = Timeline.merge(List.of(early, late));

        assertThat(joint.averageRate()).isCloseTo(2000 / 1.5005e-3, withinPercentage(1e-6));
        assertThat(joint.peakRate()).isBetween(1.99e6, 2e6);
    }
}
