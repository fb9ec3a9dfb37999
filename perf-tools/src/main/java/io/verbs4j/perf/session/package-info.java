/** Runs one test, from its handshake to its results. {@link io.verbs4j.perf.session.Engine} runs a plan for other code, and {@link io.verbs4j.perf.session.Sessions} runs one for an {@code ib_*} tool. */
@NullMarked
package io.verbs4j.perf.session;

import org.jspecify.annotations.NullMarked;
