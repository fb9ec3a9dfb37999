/** What this host has: its kernel, cores, RDMA ports and PCIe layout. */
@NullMarked
package io.verbs4j.perf.host;

import org.jspecify.annotations.NullMarked;
