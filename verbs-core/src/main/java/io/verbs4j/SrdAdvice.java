package io.verbs4j;

import java.util.Optional;

/** What an EFA's own status means. The provider maps several of those to one of the verbs', and passes it on as the vendor's error. */
final class SrdAdvice {
    private SrdAdvice() {}

    static Optional<String> of(int vendorError) {
        return Optional.ofNullable(
                switch (vendorError) {
                    case 1 -> "The queue pair had stopped, or the request's address handle was closed.";
                    case 9 ->
                        "The peer has no working queue pair with this number and queue key: check that it is still running.";
                    case 11 -> "The peer's receive was too short for the message: post larger receives there.";
                    case 13 ->
                        "The peer answered earlier, and has fallen silent: check that its instance is still running.";
                    case 14 ->
                        "The target of a read or a write needs an address handle for the initiator: create one there first.";
                    case 15 ->
                        "The peer has never answered. Most often the security group does not admit itself: it needs an inbound"
                                + " and an outbound rule for all traffic, each with the group's own ID.";
                    case 18 ->
                        "Only one of the two queue pairs takes unsolicited writes: give both QpOptions.unsolicitedWrites, which is --unsolicited_write in the tools.";
                    default -> null;
                });
    }
}
