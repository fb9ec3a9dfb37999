/**
 * Reliable connections by IP address and port, over InfiniBand and RoCE. Start from {@link
 * io.verbs4j.cm.ConnectionManager}.
 */
@NullMarked
package io.verbs4j.cm;

import org.jspecify.annotations.NullMarked;
