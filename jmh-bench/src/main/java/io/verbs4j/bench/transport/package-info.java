/** What the comparison of the transport runs, each in a process of its own that holds both ends of a connection. */
@NullMarked
package io.verbs4j.bench.transport;

import org.jspecify.annotations.NullMarked;
