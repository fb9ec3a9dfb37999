package io.verbs4j.perf;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbs4j.perf.support.Documents;
import io.verbs4j.testing.Mlx5Rig;
import io.verbs4j.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Compares the JSON of {@code devices} and {@code doctor} with what the first release printed on the same rig host. */
@Mlx5Rig.Required
class InspectionFormatTest {
    private static final String DEVICES = "mlx5_0 link=roce;mlx5_1 lid=7;mlx5_2 state=down";

    @Test
    void devicesPrintsTheSameText() throws IOException {
        assertThat(withoutGuids(run("devices"))).isEqualTo(withoutGuids(sample("devices")));
    }

    /** The findings depend on the limits and the GPUs of the machine, so only their structure is compared. */
    @Test
    void doctorPrintsTheSameKeysInTheSameOrder() throws IOException {
        JsonNode actual = Documents.MAPPER.readTree(run("doctor"));
        JsonNode expected = Documents.MAPPER.readTree(sample("doctor"));

        assertThat(structure(actual)).isEqualTo(structure(expected));
        for (String pointer : new String[] {"/kind", "/format_version", "/findings/0", "/nccl"}) {
            assertThat(actual.at(pointer)).isEqualTo(expected.at(pointer));
        }
    }

    private static String run(String command) {
        return RigHost.jar(DEVICES).run("verbs4j " + command + " --json").out();
    }

    private static String sample(String command) throws IOException {
        return Files.readString(Project.file("perf-tools/src/test/resources/format-1/" + command + ".json"));
    }

    /** The rig derives GUIDs, and so link-local GIDs, from the path of a temporary file. */
    private static String withoutGuids(String json) {
        return json.replaceAll("(\\p{XDigit}{1,4}:){3,7}\\p{XDigit}{1,4}", "GUID");
    }

    /** Returns the keys in order, with the type of each value. An array shows each distinct structure once. */
    private static String structure(JsonNode node) {
        if (node.isObject()) {
            return node.propertyStream()
                    .map(property -> property.getKey() + ": " + structure(property.getValue()))
                    .collect(Collectors.joining(", ", "{", "}"));
        }
        if (node.isArray()) {
            return node.valueStream()
                    .map(InspectionFormatTest::structure)
                    .distinct()
                    .collect(Collectors.joining(", ", "[", "]"));
        }
        return node.getNodeType().name();
    }
}
