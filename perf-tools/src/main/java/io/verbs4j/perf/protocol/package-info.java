/**
 * perftest's control messages, and the additions that two verbs4j tools use with each other. A test exchanges them in
 * this order: the versions, the options (between verbs4j tools only), the handshake, the keys, and the results.
 */
@NullMarked
package io.verbs4j.perf.protocol;

import org.jspecify.annotations.NullMarked;
