/**
 * What depends on the provider: the layout of {@code ibv_send_wr} and {@code ibv_wc}, the tables of functions in a
 * device context, and each vendor's quirks. Nothing here names a type of the API.
 */
@NullMarked
package io.verbs4j.internal.provider;

import org.jspecify.annotations.NullMarked;
