/** The entry point of the tools. None of their classes is API. */
@NullMarked
package io.verbs4j.perf;

import org.jspecify.annotations.NullMarked;
