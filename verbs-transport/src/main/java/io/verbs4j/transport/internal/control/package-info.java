/** The TCP connections over which endpoints set their rails up and say why they leave. */
@NullMarked
package io.verbs4j.transport.internal.control;

import org.jspecify.annotations.NullMarked;
