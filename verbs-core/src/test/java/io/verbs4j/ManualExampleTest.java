package io.verbs4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbs4j.testing.Project;
import io.verbs4j.testing.Rdma;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Rdma.Required
class ManualExampleTest {
    @Test
    void compilesAndMovesItsMessage(@TempDir Path work) throws Exception {
        String manual = Files.readString(Project.file("docs/library.md"));
        int start = manual.indexOf("```java\n") + "```java\n".length();
        Path source =
                Files.writeString(work.resolve("Hello.java"), manual.substring(start, manual.indexOf("```", start)));
        String library = Project.file("verbs-core/target/classes").toString();

        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(null, null, null, "-proc:none", "-cp", library, source.toString()))
                .isZero();

        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        PrintStream original = System.out;
        try (URLClassLoader loader = new URLClassLoader(new URL[] {work.toUri().toURL()})) {
            System.setOut(new PrintStream(printed, true, UTF_8));
            loader.loadClass("Hello").getMethod("main", String[].class).invoke(null, (Object) new String[0]);
        } finally {
            System.setOut(original);
        }
        assertThat(printed.toString(UTF_8)).isEqualTo("hello over RDMA\n");
    }
}
