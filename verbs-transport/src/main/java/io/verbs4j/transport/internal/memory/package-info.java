/** The transport's own registered memory, within its budget. */
@NullMarked
package io.verbs4j.transport.internal.memory;

import org.jspecify.annotations.NullMarked;
