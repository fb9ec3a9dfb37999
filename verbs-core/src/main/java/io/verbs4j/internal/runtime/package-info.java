/** Locking for the data path. Nothing here names a type of the API. */
@NullMarked
package io.verbs4j.internal.runtime;

import org.jspecify.annotations.NullMarked;
