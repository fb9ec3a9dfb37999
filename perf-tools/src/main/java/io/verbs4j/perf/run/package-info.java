/**
 * The timed loops, and the threads that run and supervise them.
 *
 * <p>The loops are written to stay in code that HotSpot's C2 compiler has optimised. Read the comments of {@code Loop}
 * and {@code JitProbe} before changing one, and compare the speed before and after.
 */
@NullMarked
package io.verbs4j.perf.run;

import org.jspecify.annotations.NullMarked;
