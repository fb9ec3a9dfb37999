/** The state of connections. It starts no thread, reads no clock and runs no code of the user's. */
@NullMarked
package io.verbs4j.transport.internal.engine;

import org.jspecify.annotations.NullMarked;
