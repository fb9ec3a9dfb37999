package io.verbs4j.perf.plan;

import java.util.List;

/** A command line, which can also plan from the options that a verbs4j peer sends. */
public interface Planner {
    Plan plan();

    /** The tool's name, then the options that describe the test rather than this host. */
    List<String> proposal();

    /** Plans from the peer's proposal alone. */
    Plan planOf(List<String> proposal);

    /** Plans from the peer's proposal, and our options that describe this host. */
    Plan adopt(List<String> proposal);
}
