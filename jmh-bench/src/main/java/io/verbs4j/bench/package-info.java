/** The entry point of benchmarks.jar. */
@NullMarked
package io.verbs4j.bench;

import org.jspecify.annotations.NullMarked;
