package io.verbs4j.transport.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.transport.internal.memory.Block;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class QuarantineTest {
    @Test
    void theMemoryComesBackOnlyWhenAllElseIsOver() {
        List<String> events = new ArrayList<>();
        Block block = new Block(null, 0, 100, () -> events.add("released"));
        Quarantine quarantine = new Quarantine();
        quarantine.add(block, 0, 100, true);
        quarantine.onLift(() -> events.add("failure forgotten"));
        block.release();

        quarantine.lift();

        assertThat(events).containsExactly("failure forgotten", "released");
        assertThat(block.isFenced(0, 100)).isFalse();
    }
}
