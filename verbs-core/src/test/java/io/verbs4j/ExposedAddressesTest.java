package io.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ExposedAddressesTest {
    private final ExposedAddresses exposed = new ExposedAddresses();

    @Test
    void onlyAnOverlapCountsAsUsed() {
        assertThat(exposed.claim(100, 10)).isTrue();
        assertThat(exposed.claim(110, 10)).isTrue();
        assertThat(exposed.claim(90, 10)).isTrue();
        assertThat(exposed.claim(119, 10)).isFalse();
        assertThat(exposed.claim(0, 1000)).isFalse();
        assertThat(exposed.claim(999, 1)).isFalse();
    }

    @Test
    void forgetsNothingWhenItJoinsRanges() {
        Random random = new Random(1);
        BitSet used = new BitSet();
        for (int round = 0; round < 5000; round++) {
            int start = random.nextInt(200_000);
            int end = start + 1 + random.nextInt(50);
            boolean overlaps = !used.get(start, end).isEmpty();
            assertThat(exposed.claim(start, end - start) && overlaps).isFalse();
            used.set(start, end);
        }
    }
}
