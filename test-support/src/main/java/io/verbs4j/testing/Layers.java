package io.verbs4j.testing;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Holds a module's packages to their layers, with ArchUnit. docs/architecture.md draws the same layers. */
public final class Layers {
    private static final String PROJECT = "io.verbs4j";

    private Layers() {}

    public static JavaClasses classesOf(String module) {
        return new ClassFileImporter().importPath(Project.file(module + "/target/classes"));
    }

    /**
     * Checks that each of the module's packages is in a layer, and uses only itself and the layers below.
     *
     * @param layers the lowest first, each a list of packages below {@code io.verbs4j} with spaces between them; "." is
     *     that package itself. The lowest may name packages of other modules.
     */
    public static void assertOrder(String module, String... layers) {
        JavaClasses compiled = classesOf(module);
        List<String> below = new ArrayList<>();
        for (String layer : layers) {
            List<String> packages = Stream.of(layer.split(" "))
                    .map(name -> name.equals(".") ? PROJECT : PROJECT + "." + name)
                    .toList();
            for (String name : packages) {
                String[] allowed =
                        Stream.concat(below.stream(), Stream.of(name)).toArray(String[]::new);
                noClasses()
                        .that()
                        .resideInAPackage(name)
                        .should()
                        .dependOnClassesThat(JavaClass.Predicates.resideInAPackage(PROJECT + "..")
                                .and(JavaClass.Predicates.resideOutsideOfPackages(allowed)))
                        .allowEmptyShould(true)
                        .check(compiled);
            }
            below.addAll(packages);
        }
        classes().should().resideInAnyPackage(below.toArray(String[]::new)).check(compiled);
    }
}
