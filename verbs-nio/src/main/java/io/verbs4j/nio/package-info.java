/** A {@link java.nio.channels.spi.SelectorProvider} whose socket channels use RDMA where both ends can, and TCP elsewhere. */
@NullMarked
package io.verbs4j.nio;

import org.jspecify.annotations.NullMarked;
