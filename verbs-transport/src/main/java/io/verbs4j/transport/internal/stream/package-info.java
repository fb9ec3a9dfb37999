/** What verbs-nio takes from the transport: connections as streams of bytes, and polling by the threads that use them. */
@NullMarked
package io.verbs4j.transport.internal.stream;

import org.jspecify.annotations.NullMarked;
