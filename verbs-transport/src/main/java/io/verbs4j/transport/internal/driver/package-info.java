/** The threads that poll engines and run the user's code. */
@NullMarked
package io.verbs4j.transport.internal.driver;

import org.jspecify.annotations.NullMarked;
