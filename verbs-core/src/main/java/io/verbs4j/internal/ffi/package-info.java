/** Libraries, symbols, downcalls, errno and raw memory. Nothing here checks its arguments: the API does. */
@NullMarked
package io.verbs4j.internal.ffi;

import org.jspecify.annotations.NullMarked;
