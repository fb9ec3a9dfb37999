/** One side's RDMA resources: its path, memory and queues. */
@NullMarked
package io.verbs4j.perf.link;

import org.jspecify.annotations.NullMarked;
