package io.verbs4j.transport;

import io.verbs4j.testing.Program;
import io.verbs4j.testing.Project;
import io.verbs4j.testing.RigHostFile;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/** Marks a test that runs in a JVM of its own, on a host of the mlx5 rig that has these devices. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(OnHost.Launcher.class)
@Test
@interface OnHost {
    /** Lines of the rig's host file. In one that starts with a range such as {@code 2-5}, {@code #} stands for each number of it. */
    String[] value();

    final class Launcher implements InvocationInterceptor {
        private static final String IS_CHILD = "VERBS4J_TEST_ON_HOST";

        /** Runs the selected tests on such a host, whose ports have no limit on their rate unless they say so. */
        static void run(String[] devices, String... selection) {
            Map<String, String> environment = new HashMap<>(RigHostFile.with(
                    Stream.of(devices).flatMap(Launcher::expand).collect(Collectors.joining(";"))));
            environment.put(IS_CHILD, "1");
            List<String> command = new ArrayList<>(List.of(
                    Project.java(),
                    "-XX:TieredStopAtLevel=1",
                    "--enable-native-access=ALL-UNNAMED",
                    "-cp",
                    System.getProperty("java.class.path"),
                    "org.junit.platform.console.ConsoleLauncher",
                    "execute",
                    "--fail-if-no-tests",
                    "--details=summary"));
            command.addAll(List.of(selection));
            Program.run(environment, command.toArray(String[]::new)).requireSuccess();
        }

        private static Stream<String> expand(String line) {
            Matcher range = Pattern.compile("(\\d+)-(\\d+) (.*)").matcher(line);
            Stream<String> lines = range.matches()
                    ? IntStream.rangeClosed(Integer.parseInt(range.group(1)), Integer.parseInt(range.group(2)))
                            .mapToObj(number -> range.group(3).replace("#", "" + number))
                    : Stream.of(line);
            return lines.map(
                    each -> each.replaceFirst(" |$", " gbps=0 ").replace("$TREE", System.getenv("MLX5RIG_TREE")));
        }

        @Override
        public void interceptTestMethod(
                Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
                throws Throwable {
            if (System.getenv(IS_CHILD) != null) {
                invocation.proceed();
                return;
            }
            invocation.skip();
            Method test = call.getExecutable();
            run(
                    test.getAnnotation(OnHost.class).value(),
                    "--select-method=" + test.getDeclaringClass().getName() + "#" + test.getName());
        }
    }
}
