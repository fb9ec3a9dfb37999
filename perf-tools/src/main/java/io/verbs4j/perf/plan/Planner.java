package io.verbs4j.perf.plan;

import java.util.List;

/**
 * Supplies a plan, and converts between plans and proposals. A proposal is the message in which two verbs4j peers tell
 * each other their test: the tool's name, then the long options that describe the test rather than the host.
 */
public interface Planner {
    Plan plan();

    /** Returns the options as the user typed them, which a stored result records. There are none if a program made the plan. */
    default List<String> commandLine() {
        return List.of();
    }

    /** Returns a planner that takes this type of queue pair, unless the user has chosen one. */
    default Planner preferring(Transport transport) {
        return this;
    }

    /** Returns this side's proposal. */
    List<String> proposal();

    /** Plans from the peer's proposal alone. */
    Plan planOf(List<String> proposal);

    /** Plans from the peer's proposal, and our options that describe this host. */
    Plan adopt(List<String> proposal);

    /** Plans from our own options, and those of the peer's proposal that say how long the run is. */
    Plan adoptLength(List<String> proposal);
}
