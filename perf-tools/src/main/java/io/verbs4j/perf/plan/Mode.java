package io.verbs4j.perf.plan;

/**
 * What kind of test it is.
 *
 * @param sleeps whether to wait for completion events in place of polling
 * @param primes whether to send the peer one uncounted queue of messages first
 */
public record Mode(
        Verb verb,
        Transport transport,
        boolean bidirectional,
        boolean reversed,
        boolean sleeps,
        boolean validates,
        boolean primes) {}
