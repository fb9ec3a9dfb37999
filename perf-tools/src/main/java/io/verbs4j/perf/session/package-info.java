/** One test from its handshake to its results. This is the engine that the commands call. */
@NullMarked
package io.verbs4j.perf.session;

import org.jspecify.annotations.NullMarked;
