package io.verbs4j.perf.cli;

import io.verbs4j.perf.plan.Load;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.ToolException;
import java.util.ArrayList;
import java.util.List;

/** Derives the load from its options, which depend on each other as they do in perftest. */
final class LoadOptions {
    private static final int LARGEST_OF_ALL_SIZES = 1 << 23;
    private static final int MAX_DEPTH = 15000;
    private static final int USUAL_SIGNAL_EVERY = 100;
    private static final int LARGEST_MODERATED_SIZE = 8192;
    private static final int MAX_ITERATIONS_WITH_PEAK = 20000;

    private LoadOptions() {}

    static Load read(Tool tool, Arguments arguments) {
        arguments.refuseTogether(Flag.DURATION, Flag.ALL_SIZES);
        arguments.refuseTogether(Flag.DURATION, Flag.ITERATIONS);
        int seconds = arguments.integer(Flag.DURATION, 1, Integer.MAX_VALUE, 0);
        long iterations = seconds > 0 ? 0 : arguments.number(Flag.ITERATIONS, 5, 1L << 32, tool.defaultIterations());
        int depth = arguments.integer(Flag.DEPTH, 1, MAX_DEPTH, tool.defaultDepth());
        if (seconds == 0) {
            depth = (int) Math.min(depth, iterations);
        }
        List<Integer> sizes = sizes(tool, arguments);
        int postList = postList(arguments, depth, iterations);
        return new Load(
                sizes,
                iterations,
                seconds,
                margin(arguments, seconds),
                arguments.integer(Flag.QUEUE_PAIRS, 1, 16384, 1),
                depth,
                signalEvery(arguments, sizes, depth, postList),
                postList,
                seconds == 0 && iterations <= MAX_ITERATIONS_WITH_PEAK && !arguments.has(Flag.NO_PEAK));
    }

    private static List<Integer> sizes(Tool tool, Arguments arguments) {
        int single = arguments.integer(Flag.SIZE, 1, Integer.MAX_VALUE, tool.defaultSize());
        if (!arguments.has(Flag.ALL_SIZES)) {
            return List.of(single);
        }
        List<Integer> sizes = new ArrayList<>();
        for (int size = 2; size <= LARGEST_OF_ALL_SIZES; size *= 2) {
            sizes.add(size);
        }
        return List.copyOf(sizes);
    }

    private static int margin(Arguments arguments, int seconds) {
        int margin = arguments.integer(Flag.MARGIN, 0, Integer.MAX_VALUE, seconds / 4);
        if (arguments.has(Flag.MARGIN) && 2L * margin >= seconds) {
            throw new ToolException(Flag.MARGIN + " is cut from both ends of the run, so " + Flag.DURATION
                    + " must be given and be more than " + 2L * margin + ".");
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

    private static int signalEvery(Arguments arguments, List<Integer> sizes, int depth, int postList) {
        int usual = postList > 1 ? postList : sizes.getFirst() > LARGEST_MODERATED_SIZE ? 1 : USUAL_SIGNAL_EVERY;
        int signalEvery = Math.min(arguments.integer(Flag.SIGNAL_EVERY, 1, 1024, usual), depth);
        if (postList > 1 && postList % signalEvery != 0) {
            throw new ToolException(Flag.POST_LIST + " must be a multiple of " + Flag.SIGNAL_EVERY + ", and " + postList
                    + " is no multiple of " + signalEvery + ".");
        }
        return signalEvery;
    }
}
