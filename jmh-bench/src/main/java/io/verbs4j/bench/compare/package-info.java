/** Judges one JMH run against an earlier one. */
@NullMarked
package io.verbs4j.bench.compare;

import org.jspecify.annotations.NullMarked;
