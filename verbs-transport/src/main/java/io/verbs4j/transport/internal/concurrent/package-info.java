/** Locks, queues and pools of threads that never make an engine wait for the JVM's scheduler. */
@NullMarked
package io.verbs4j.transport.internal.concurrent;

import org.jspecify.annotations.NullMarked;
