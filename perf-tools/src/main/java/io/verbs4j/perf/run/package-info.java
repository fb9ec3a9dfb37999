/** The timed loops, and the threads that run and watch them. */
@NullMarked
package io.verbs4j.perf.run;

import org.jspecify.annotations.NullMarked;
