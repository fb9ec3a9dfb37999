/**
 * RDMA verbs. Start from {@link io.verbs4j.Device#open(String)}.
 *
 * <p>Every resource belongs to the one that created it, which closes it in turn; closing twice is harmless. Misuse
 * raises {@link java.lang.IllegalStateException}, {@link java.lang.IllegalArgumentException}, {@link
 * java.lang.IndexOutOfBoundsException} or {@link java.lang.WrongThreadException}, and a refusal by the device raises
 * {@link io.verbs4j.VerbsException}.
 *
 * <p>Two things can crash the JVM: freeing memory too early that was given to {@link
 * io.verbs4j.ProtectionDomain#unsafeRegister unsafeRegister}, and shortening a file while it is {@linkplain
 * io.verbs4j.ProtectionDomain#map mapped} as a region. No other order of calls, from any number of threads, crashes it
 * or lets the device touch freed memory.
 */
@NullMarked
package io.verbs4j;

import org.jspecify.annotations.NullMarked;
