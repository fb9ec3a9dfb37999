/** What the benchmarks share: their exception, and where the built files are. */
@NullMarked
package io.verbs4j.bench.support;

import org.jspecify.annotations.NullMarked;
