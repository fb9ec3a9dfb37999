/** perftest's control messages, and our extension of them. */
@NullMarked
package io.verbs4j.perf.protocol;

import org.jspecify.annotations.NullMarked;
