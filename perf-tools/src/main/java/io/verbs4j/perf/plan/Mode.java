package io.verbs4j.perf.plan;

/**
 * What kind of test it is.
 *
 * @param sleeps whether to wait for completion events in place of polling
 * @param primes whether to send the peer one uncounted queue of messages first
 * @param dualPort whether the second half of the queue pairs is on the device's port 2
 * @param direct whether to take the library's direct path where the device has it
 * @param unsolicited whether a write with immediate data takes no receive
 */
public record Mode(
        Verb verb,
        Transport transport,
        boolean bidirectional,
        boolean reversed,
        boolean sleeps,
        boolean validates,
        boolean primes,
        boolean dualPort,
        boolean multicast,
        boolean direct,
        boolean unsolicited) {
    /** A one-way test on RC queue pairs, with no option set, and through the provider. */
    public static Mode of(Verb verb) {
        return of(verb, Transport.RC);
    }

    /** The same on another type of queue pair. */
    public static Mode of(Verb verb, Transport transport) {
        return new Mode(verb, transport, false, false, false, false, false, false, false, false, false);
    }
}
