/** The figures of a test, as records. */
@NullMarked
package io.verbs4j.perf.result;

import org.jspecify.annotations.NullMarked;
