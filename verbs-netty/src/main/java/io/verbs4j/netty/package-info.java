/** Netty channels over RDMA. Start with {@link io.verbs4j.netty.RdmaIoHandler}. */
@NullMarked
package io.verbs4j.netty;

import org.jspecify.annotations.NullMarked;
