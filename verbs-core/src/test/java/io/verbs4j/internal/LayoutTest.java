package io.verbs4j.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.internal.ibverbs.ibverbs_h;
import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds every generated size, offset and constant to gcc's, for the system's headers and the pinned ones. */
class LayoutTest {
    private final Map<String, Long> expected = new LinkedHashMap<>();

    static Stream<String> includeDirectories() {
        return Stream.of("/usr/include", System.getenv().getOrDefault("VERBS4J_PINNED_HEADERS", ""))
                .filter(directory -> !directory.isEmpty());
    }

    @ParameterizedTest
    @MethodSource("includeDirectories")
    void matchesGcc(String includes, @TempDir Path work) throws Exception {
        String header = Files.readString(Path.of(includes, "infiniband/verbs.h"));
        for (String line : Files.readAllLines(Project.file("verbs-core/src/main/jextract/ibverbs.includes"))) {
            if (line.matches("--include-(struct|union) (ibv|verbs)_.*")) {
                String type = line.substring("--include-".length());
                Class<?> generated =
                        Class.forName(ibverbs_h.class.getPackageName() + "." + type.substring(type.indexOf(' ') + 1));
                describe(type, (GroupLayout) generated.getMethod("layout").invoke(null), header);
            }
        }
        for (Method constant : ibverbs_h.class.getMethods()) {
            if (constant.getName().startsWith("IBV_")) {
                expected.put(constant.getName(), ((Number) constant.invoke(null)).longValue());
            }
        }

        assertThat(expected).hasSizeGreaterThan(350).containsKey("offsetof(struct ibv_send_wr, wr.rdma.rkey)");
        assertThat(evaluate(includes, work)).containsExactlyInAnyOrderEntriesOf(expected);
    }

    private void describe(String type, GroupLayout layout, String header) {
        if (type.endsWith("verbs_context")) {
            // This table grows at its start, so only distances from its end are stable.
            for (String field : List.of("query_port", "sz", "context")) {
                long offset = layout.byteOffset(MemoryLayout.PathElement.groupElement(field));
                expected.put("sizeof(%s) - offsetof(%1$s, %s)".formatted(type, field), layout.byteSize() - offset);
            }
            return;
        }
        // Older headers end this struct sooner; we pass its size to the provider, which fills what it knows.
        boolean shorter = type.endsWith("ibv_port_attr") && !header.contains("active_speed_ex");
        if (!shorter) {
            expected.put("sizeof(" + type + ")", layout.byteSize());
        }
        describeFields(type, "", 0, layout);
        expected.keySet().removeIf(expression -> shorter && expression.contains("active_speed_ex"));
    }

    private void describeFields(String type, String prefix, long start, GroupLayout group) {
        long offset = start;
        for (MemoryLayout member : group.memberLayouts()) {
            String name = member.name().orElse("");
            if (name.startsWith("$anon")) {
                describeFields(type, prefix, offset, (GroupLayout) member);
            } else if (!name.isEmpty()) {
                expected.put("offsetof(%s, %s)".formatted(type, prefix + name), offset);
                expected.put("sizeof(((%s *)0)->%s)".formatted(type, prefix + name), member.byteSize());
                if (member instanceof GroupLayout inner && !name.matches("mutex|cond")) {
                    describeFields(type, prefix + name + ".", offset, inner);
                }
            }
            offset += group instanceof StructLayout ? member.byteSize() : 0;
        }
    }

    private Map<String, Long> evaluate(String includes, Path work) throws Exception {
        StringBuilder source =
                new StringBuilder("#include <stdio.h>\n#include <infiniband/verbs.h>\nint main(void) {\n");
        expected.keySet().forEach(each -> source.append("printf(\"%s=%%ld\\n\", (long)(%1$s));\n".formatted(each)));
        Path file = Files.writeString(work.resolve("layout.c"), source + "}\n");
        String program = work.resolve("layout").toString();
        Program.run(Map.of(), "gcc", "-I", includes, "-o", program, file.toString())
                .requireSuccess();
        Map<String, Long> values = new LinkedHashMap<>();
        for (String line :
                Program.run(Map.of(), program).requireSuccess().out().lines().toList()) {
            values.put(line.substring(0, line.indexOf('=')), Long.parseLong(line.substring(line.indexOf('=') + 1)));
        }
        return values;
    }
}
