/** Calls into native code. Nothing here checks its arguments: the exported package does. */
@NullMarked
package io.verbs4j.internal;

import org.jspecify.annotations.NullMarked;
