package io.verbs4j.perf.options;

import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Mode;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.tools.support.ToolException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Derives the load from its options, which depend on each other as they do in perftest. */
final class LoadOptions {
    static final int MAX_QUEUE_PAIRS = 16384;
    private static final int MAX_COMPLETIONS_PER_POLL = 256;
    private static final int MAX_GAP_MICROS = 10_000_000;
    private static final int LARGEST_OF_ALL_SIZES = 1 << 23;
    private static final int MAX_DEPTH = 15000;
    private static final int MAX_RECEIVE_DEPTH = 16384;
    private static final int UNRELIABLE_RECEIVE_DEPTH = 16000;
    private static final int SECONDS_BETWEEN_ROWS = 5;

    private LoadOptions() {}

    static Load read(Tool tool, Mode mode, Arguments arguments) {
        Load.Bound bound = bound(tool, arguments);
        int depth = bound.limitDepth(arguments.integer(Flag.DEPTH, 1, MAX_DEPTH, tool.defaultDepth()));
        Load.Sizes sizes = sizes(tool, arguments);
        int postList = postList(arguments, depth, bound.seconds() > 0 ? 0 : bound.iterations());
        return new Load(
                sizes,
                bound,
                arguments.integer(Flag.QUEUE_PAIRS, 1, MAX_QUEUE_PAIRS, 1) * (mode.dualPort() ? 2 : 1),
                depth,
                mode.transport().isOrdered()
                        ? signalEvery(arguments, Load.defaultSignalEvery(mode, sizes), depth, postList)
                        : 1,
                postList,
                bound.allowsPeak() && !arguments.has(Flag.NO_PEAK),
                receiving(mode, arguments, bound),
                pace(arguments, depth),
                polling(arguments));
    }

    private static Load.Polling polling(Arguments arguments) {
        int completions = arguments.integer(Flag.POLL_SIZE, 1, 0xffff, Load.Polling.DEFAULT.completions());
        return new Load.Polling(
                Math.min(completions, MAX_COMPLETIONS_PER_POLL), arguments.integer(Flag.GAP, 0, MAX_GAP_MICROS, 0));
    }

    private static Load.Bound bound(Tool tool, Arguments arguments) {
        arguments.refuseTogether(Flag.DURATION, Flag.ALL_SIZES);

        int seconds = arguments.integer(Flag.DURATION, 1, Integer.MAX_VALUE, 0);
        long iterations = seconds > 0 ? 0 : arguments.number(Flag.ITERATIONS, 5, 1L << 32, tool.defaultIterations());
        boolean endless = arguments.has(Flag.ENDLESS);
        return new Load.Bound(
                iterations,
                endless && seconds == 0 ? SECONDS_BETWEEN_ROWS : seconds,
                margin(arguments, seconds),
                endless);
    }

    private static Load.Sizes sizes(Tool tool, Arguments arguments) {
        int single = arguments.integer(Flag.SIZE, 1, Integer.MAX_VALUE, tool.defaultSize());
        if (tool.defaultVerb().isAtomic() && (single != Long.BYTES || arguments.has(Flag.ALL_SIZES))) {
            throw new ToolException("An atomic is always 8 bytes. Drop -s and -a.");
        }
        if (!arguments.has(Flag.ALL_SIZES)) {
            return new Load.Sizes(List.of(single), false, arguments.has(Flag.SIZE));
        }
        List<Integer> sizes = new ArrayList<>();
        for (int size = 2; size <= LARGEST_OF_ALL_SIZES; size *= 2) {
            sizes.add(size);
        }
        return new Load.Sizes(List.copyOf(sizes), true, false);
    }

    private static Load.Receiving receiving(Mode mode, Arguments arguments, Load.Bound bound) {
        // Without retries a message that finds no receive is lost, so a counted run gets one for each.
        boolean forAll =
                !mode.transport().isReliable() && !arguments.has(Flag.DURATION) && !arguments.has(Flag.ENDLESS);
        int depth = arguments.integer(
                Flag.RECEIVE_DEPTH,
                1,
                MAX_RECEIVE_DEPTH,
                forAll ? UNRELIABLE_RECEIVE_DEPTH : Load.DEFAULT_RECEIVE_DEPTH);
        int postList = arguments.integer(Flag.RECEIVE_LIST, 1, MAX_RECEIVE_DEPTH, 1);
        if (postList > depth) {
            throw new ToolException("A list of " + postList + " receives does not fit a queue of " + depth + ": raise "
                    + Flag.RECEIVE_DEPTH + " or lower " + Flag.RECEIVE_LIST + ".");
        }
        boolean shared = arguments.has(Flag.SHARED_RECEIVES);
        return new Load.Receiving(shared ? depth : bound.limitDepth(depth), postList, shared);
    }

    private static Load.@Nullable Pace pace(Arguments arguments, int depth) {
        arguments.choice(Flag.RATE_LIMIT_TYPE, "SW", "SW");
        String unit = arguments.choice(Flag.RATE_UNITS, "g", "g", "M", "p");
        int burst = arguments.integer(Flag.BURST, 1, Integer.MAX_VALUE, depth);
        Double rate = arguments.decimal(Flag.RATE_LIMIT);
        if (rate == null) {
            return null;
        }
        if (rate == 0) {
            throw new ToolException(Flag.RATE_LIMIT + " must be more than 0.");
        }
        return new Load.Pace(
                rate * (unit.equals("g") ? 1e9 / 8 : unit.equals("M") ? 1 << 20 : 1), !unit.equals("p"), burst);
    }

    private static int margin(Arguments arguments, int seconds) {
        int margin = arguments.integer(Flag.MARGIN, 0, Integer.MAX_VALUE, seconds / 4);
        if (arguments.has(Flag.MARGIN) && 2L * margin >= seconds) {
            throw new ToolException(Flag.MARGIN + " is cut from both ends of the run, so " + Flag.DURATION
                    + " must be more than " + 2L * margin + ".");
        }
        return margin;
    }

    private static int postList(Arguments arguments, int depth, long iterations) {
        int postList = arguments.integer(Flag.POST_LIST, 1, MAX_DEPTH, 1);
        if (iterations % postList != 0) {
            throw new ToolException(Flag.ITERATIONS + " must be a multiple of " + Flag.POST_LIST + ": try -n "
                    + Math.ceilDiv(iterations, postList) * postList + ".");
        }
        if (postList > depth) {
            throw new ToolException("A list of " + postList + " requests does not fit a queue of " + depth + ": raise "
                    + Flag.DEPTH + " or lower " + Flag.POST_LIST + ".");
        }
        return postList;
    }

    private static int signalEvery(Arguments arguments, int withoutList, int depth, int postList) {
        int usual = postList > 1 ? postList : withoutList;
        int signalEvery = Math.min(arguments.integer(Flag.SIGNAL_EVERY, 1, 1024, usual), depth);
        if (postList > 1 && postList % signalEvery != 0) {
            throw new ToolException(Flag.POST_LIST + " must be a multiple of " + Flag.SIGNAL_EVERY + ", and " + postList
                    + " is no multiple of " + signalEvery + ".");
        }
        return signalEvery;
    }
}
