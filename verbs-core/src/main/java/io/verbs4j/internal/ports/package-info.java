/** The rules for choosing ports and for pairing those of two hosts. The transport and the tools share them. */
@NullMarked
package io.verbs4j.internal.ports;

import org.jspecify.annotations.NullMarked;
