/** The few verbs that the transport needs: on real devices, and within one process. */
@NullMarked
package io.verbs4j.transport.internal.nic;

import org.jspecify.annotations.NullMarked;
