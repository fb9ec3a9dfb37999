/** The {@code devices} and {@code doctor} commands, which look at one host. */
@NullMarked
package io.verbs4j.perf.inspect;

import org.jspecify.annotations.NullMarked;
