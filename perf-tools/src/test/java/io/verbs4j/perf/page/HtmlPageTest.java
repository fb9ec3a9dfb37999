package io.verbs4j.perf.page;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.verbs4j.perf.support.Documents;
import io.verbs4j.perf.support.ToolException;
import io.verbs4j.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How the page tells the kinds of file apart, and what it says about a bad one. */
class HtmlPageTest {
    @TempDir
    Path work;

    private static String sample(String name) throws IOException {
        return Files.readString(Project.file("perf-tools/src/test/resources/format-1/" + name));
    }

    private String page(String json) throws IOException {
        return HtmlPage.of(List.of(Files.writeString(work.resolve("input.json"), json)));
    }

    @Test
    void readsAFabricFileWhoseHostsAndVersionComeLast() throws IOException {
        String original = sample("fabric.json");
        ObjectNode reordered = (ObjectNode) Documents.MAPPER.readTree(original);
        for (String key : List.of("hosts", "format_version", "kind")) {
            reordered.set(key, reordered.remove(key));
        }

        assertThat(page(reordered.toString())).contains("Heat map").isEqualTo(page(original));
    }

    @Test
    void doesNotTakeAToolsFileForAFabricFileBecauseOfAValue() throws IOException {
        assertThat(page(sample("bandwidth.json").replace("standin0", "hosts"))).contains("Device hosts");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                    5 | the file is missing, or is not an object
                    {} {} | more follows its end
                    {'test_info': ''} | test_info is missing, or is not an object
                    {'test_info': {}, 'results': [1]} | results is missing, or is not an object
                    {'test_info': {}, 'results': {'MsgSize': '1', 't_avg': 1}} | MsgSize is missing, or is not a possible
                    {'test_info': {}, 'results': {'MsgSize': 1, 't_avg': NaN}} | t_avg is missing, or is not a possible
                    {'test_info': {}, 'format_version': 1, 'sizes': {}} | it has no sizes
                    {'test_info': {}, 'format_version': 1, 'sizes': ['x']} | a size is missing, or is not an object
                    {'test_info': {}, 'sizes': 'changed', 'format_version': 2} | its format is newer
                    {'rounds': [1], 'hosts': 'changed', 'format_version': 2} | its format is newer
                    {'format_version': 1, 'hosts': ['a']} | its list of hosts is impossible
                    {'format_version': 1, 'hosts': ['a', 'b'], 'rounds': [ | it is not JSON at line 1
                    {'format_version': 1, 'hosts': ['a', 'b'], 'rounds': [[]]} | a round is missing, or is not an object
                    {'format_version': 1, 'hosts': ['a', 'b'], 'rounds': [{}]} | one of its lists is missing
                    """)
    void namesWhatIsWrong(String json, String cause) {
        assertThatThrownBy(() -> page(json.replace('\'', '"')))
                .isInstanceOf(ToolException.class)
                .hasMessageContaining(cause);
    }
}
