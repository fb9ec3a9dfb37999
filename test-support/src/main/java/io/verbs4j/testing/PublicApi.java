package io.verbs4j.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** What every public type of a library must offer. */
public final class PublicApi {
    private PublicApi() {}

    /** Each class describes itself, each exception can be constructed, and each option that has a setter has a getter. */
    public static void assertComplete(String module, String packageName) throws ReflectiveOperationException {
        for (JavaClass found : Layers.classesOf(module)) {
            if (!found.getPackageName().equals(packageName)) {
                continue;
            }
            Class<?> type = found.reflect();
            if (!Modifier.isPublic(type.getModifiers()) || Modifier.isAbstract(type.getModifiers())) {
                continue;
            }
            assertThat(type.getMethod("toString").getDeclaringClass())
                    .as("toString of %s", type)
                    .isNotEqualTo(Object.class);
            if (Throwable.class.isAssignableFrom(type)) {
                assertThat(type.getConstructors())
                        .as("the constructors of %s", type)
                        .isNotEmpty();
            } else if (type.getSimpleName().endsWith("Options")) {
                assertGetters(type);
            }
        }
    }

    private static void assertGetters(Class<?> options) {
        List<String> getters = Arrays.stream(options.getMethods())
                .filter(method -> method.getParameterCount() == 0)
                .map(method -> method.getName().toLowerCase(Locale.ROOT))
                .toList();
        for (Method method : options.getMethods()) {
            if (method.getReturnType() == options && !Modifier.isStatic(method.getModifiers())) {
                assertThat(getters)
                        .as("the getter of %s", method)
                        .anyMatch(getter -> getter.contains(method.getName().toLowerCase(Locale.ROOT)));
            }
        }
    }
}
