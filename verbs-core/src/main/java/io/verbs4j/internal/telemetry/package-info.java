/**
 * What the JDK's own tools see of the library: Flight Recorder's events and an MXBean. A runtime may lack the modules
 * for either.
 */
@NullMarked
package io.verbs4j.internal.telemetry;

import org.jspecify.annotations.NullMarked;
