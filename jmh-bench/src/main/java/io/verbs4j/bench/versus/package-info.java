/** Runs the tools and the library side by side with C. */
@NullMarked
package io.verbs4j.bench.versus;

import org.jspecify.annotations.NullMarked;
