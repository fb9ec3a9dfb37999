/** The {@code fabric} command, which tests all pairs of a cluster and locates faults. */
@NullMarked
package io.verbs4j.perf.fabric;

import org.jspecify.annotations.NullMarked;
