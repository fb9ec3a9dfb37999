package io.verbs4j.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Holds generated bindings to gcc, and functions to the one shape that the library links. */
public final class Bindings {
    private final Map<String, Long> expected = new LinkedHashMap<>();

    private Bindings() {}

    /** The system's headers, and the pinned ones if scripts/test found them. */
    public static Stream<String> includeDirectories() {
        return Stream.of("/usr/include", System.getenv().getOrDefault("VERBS4J_PINNED_HEADERS", ""))
                .filter(directory -> !directory.isEmpty());
    }

    /** Checks every size, offset and constant for x86-64, and returns the C expressions checked. */
    public static Set<String> assertLayouts(
            String includes, String headerName, String list, Class<?> constants, Path work) throws Exception {
        Map<String, Long> generated = generated(includes, headerName, list, constants);
        assertThat(evaluate("x86_64", includes, headerName, generated.keySet(), work))
                .containsExactlyInAnyOrderEntriesOf(generated);
        return generated.keySet();
    }

    /** Returns the sizes, offsets and constants that differ on AArch64 from the generated ones, by their C expressions. */
    public static Map<String, Long> differencesOnArm(
            String includes, String headerName, String list, Class<?> constants, Path work) throws Exception {
        Map<String, Long> generated = generated(includes, headerName, list, constants);
        Map<String, Long> onArm = evaluate("aarch64", includes, headerName, generated.keySet(), work);
        assertThat(onArm).hasSameSizeAs(generated);
        onArm.entrySet().removeAll(generated.entrySet());
        return onArm;
    }

    private static Map<String, Long> generated(String includes, String headerName, String list, Class<?> constants)
            throws Exception {
        Bindings bindings = new Bindings();
        String header = Files.readString(Path.of(includes, headerName));
        for (String line : Files.readAllLines(Project.file(list))) {
            if (line.matches("--include-(struct|union) (ibv|verbs|rdma|sockaddr|mlx5dv|mlx5|efadv)_.*")) {
                String type = line.substring("--include-".length());
                Class<?> generated =
                        Class.forName(constants.getPackageName() + "." + type.substring(type.indexOf(' ') + 1));
                bindings.describe(
                        type,
                        (GroupLayout) Objects.requireNonNull(
                                generated.getMethod("layout").invoke(null)),
                        header);
            }
        }
        for (Method constant : constants.getMethods()) {
            if (constant.getName().matches("(IBV|RDMA|AF|MLX5DV|MLX5|EFADV)_.*")) {
                long value = ((Number) Objects.requireNonNull(constant.invoke(null))).longValue();
                // An unsigned constant with its top bit set is a negative int in Java.
                bindings.expected.put((value < 0 ? "(int)" : "") + constant.getName(), value);
            }
        }
        if (!header.contains("uint64_t arg;")) { // a later member of a union, which we do not use
            bindings.expected.keySet().removeIf(expression -> expression.contains("param.arg"));
        }
        if (!header.contains(
                "MLX5DV_OBJ_DEVX")) { // Older headers end mlx5dv_obj before this member, which we do not use.
            bindings.expected
                    .keySet()
                    .removeIf(expression ->
                            expression.contains("devx") || expression.equals("sizeof(struct mlx5dv_obj)"));
        }
        if (!header.contains("wr_flush")) { // Older headers end ibv_qp_ex before two members that we do not use.
            bindings.expected
                    .keySet()
                    .removeIf(expression ->
                            expression.matches(".*wr_(flush|atomic_write).*|sizeof\\(struct ibv_qp_ex\\)"));
        }
        if (headerName.endsWith("efadv.h") && !header.contains("UNSOLICITED_WRITE_RECV")) {
            // Older headers have reserved bytes in these places, or end sooner, and their provider reports none of
            // these capabilities.
            bindings.expected
                    .keySet()
                    .removeIf(
                            expression -> expression.matches(
                                    ".*(UNSOLICITED|RDMA_WRITE|size_ex|efadv_qp_init_attr.*(flags|sl|reserved)|efadv_qp_init_attr\\)).*"));
        }
        return bindings.expected;
    }

    /** Our downcalls pass everything in six integer registers. The last argument names how the function fails. */
    public static void assertShape(FunctionDescriptor descriptor, int arity, String returns) {
        assertThat(descriptor.toMethodType().parameterList())
                .hasSize(arity)
                .hasSizeLessThanOrEqualTo(6)
                .allSatisfy(type ->
                        assertThat(type).isIn(byte.class, short.class, int.class, long.class, MemorySegment.class));
        assertThat(descriptor.argumentLayouts()).allMatch(layout -> layout.byteSize() <= Long.BYTES);
        assertThat(descriptor.toMethodType().returnType())
                .isEqualTo(Map.of("POINTER", MemorySegment.class, "STATUS", int.class, "NOTHING", void.class)
                        .get(returns));
    }

    private void describe(String type, GroupLayout layout, String header) {
        if (type.endsWith("verbs_context")) {
            // This table grows at its start, so only distances from its end are stable.
            for (String field : List.of(
                    "query_port",
                    "advise_mr",
                    "query_device_ex",
                    "create_cq_ex",
                    "create_qp_ex",
                    "alloc_td",
                    "dealloc_td",
                    "alloc_parent_domain",
                    "sz",
                    "context")) {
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

    /** Reads the values from the assembly, so that nothing has to run on that architecture. */
    public static Map<String, Long> evaluate(
            String architecture, String includes, String headerName, Set<String> expressions, Path work)
            throws Exception {
        StringBuilder source =
                new StringBuilder("#include <stddef.h>\n#include <" + headerName + ">\nvoid values(void) {\n");
        expressions.forEach(
                each -> source.append("__asm__(\"VALUE %s=%%c0\" :: \"i\"((long)(%1$s)));\n".formatted(each)));
        Path file = Files.writeString(work.resolve("layout.c"), source + "}\n");
        // A cross compiler must find its own C library's headers before those in /usr/include.
        boolean host = architecture.equals(System.getProperty("os.arch").replace("amd64", "x86_64"));
        Output assembly = Program.run(
                Map.of(),
                host ? "gcc" : architecture + "-linux-gnu-gcc",
                includes.equals("/usr/include") ? "-idirafter" : "-I",
                includes,
                "-S",
                "-o",
                "-",
                file.toString());
        Map<String, Long> values = new LinkedHashMap<>();
        Pattern.compile("VALUE (.*)=(-?\\d+)")
                .matcher(assembly.requireSuccess().out())
                .results()
                .forEach(value -> values.put(value.group(1), Long.parseLong(value.group(2))));
        return values;
    }
}
