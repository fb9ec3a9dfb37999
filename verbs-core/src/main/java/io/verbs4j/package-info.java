/**
 * RDMA verbs. Start from {@link io.verbs4j.Device#open(String)}.
 *
 * <p>Every resource belongs to the one that created it, which closes it in turn; closing twice is harmless. No order
 * of calls, from any number of threads, crashes the JVM or lets the device touch freed memory: misuse raises {@link
 * java.lang.IllegalStateException}, {@link java.lang.IllegalArgumentException} or {@link
 * java.lang.IndexOutOfBoundsException}, and a refusal by the device raises {@link io.verbs4j.VerbsException}.
 */
@NullMarked
package io.verbs4j;

import org.jspecify.annotations.NullMarked;
