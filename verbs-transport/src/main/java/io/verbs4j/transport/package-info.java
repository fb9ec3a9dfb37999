/**
 * Messages and bulk transfer between two hosts, over all the RDMA ports that they share. Start with
 * {@link io.verbs4j.transport.Transport}.
 */
@NullMarked
package io.verbs4j.transport;

import org.jspecify.annotations.NullMarked;
