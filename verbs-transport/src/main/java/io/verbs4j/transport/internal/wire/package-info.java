/** The protocol's messages and counters. Nothing here knows of a device. */
@NullMarked
package io.verbs4j.transport.internal.wire;

import org.jspecify.annotations.NullMarked;
