package io.verbs4j.check.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbs4j.testing.Project;
import io.verbs4j.tools.support.StrictJson;
import java.io.File;
import java.io.IOException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AnnouncementTest {
    /** A monitor ignores the keys that a later release has added. */
    private static void assertKeeps(JsonNode old, JsonNode now) {
        if (old.isObject()) {
            old.forEachEntry((key, value) -> assertKeeps(value, now.path(key)));
        } else if (old.isArray()) {
            IntStream.range(0, old.size()).forEach(index -> assertKeeps(old.get(index), now.path(index)));
        } else {
            assertThat(now).isEqualTo(old);
        }
    }

    @Test
    void keepsEveryKeyOfVersionOne() throws IOException {
        File file = Project.file("cluster-check/src/test/resources/monitor-1/announcement.json")
                .toFile();
        Announcement stored = StrictJson.MAPPER.readValue(file, Announcement.class);

        assertKeeps(
                StrictJson.MAPPER.readTree(file),
                StrictJson.MAPPER.readTree(StrictJson.MAPPER.writeValueAsBytes(stored)));
        assertThat(stored.targets().getFirst().queuePair().number()).isEqualTo(0x123);
    }
}
