/** A program that knows nothing of verbs4j. */
@NullMarked
package io.verbs4j.systems;

import org.jspecify.annotations.NullMarked;
