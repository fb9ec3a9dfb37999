/** Short, complete programs. Run one with {@code java --enable-native-access=ALL-UNNAMED -cp examples.jar CLASS}. */
@NullMarked
package io.verbs4j.examples;

import org.jspecify.annotations.NullMarked;
