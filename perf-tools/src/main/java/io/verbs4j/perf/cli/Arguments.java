package io.verbs4j.perf.cli;

import io.verbs4j.perf.plan.ToolException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** The parsed options, read as checked values. */
record Arguments(ParseResult parsed) {
    boolean has(Flag flag) {
        return parsed.hasMatchedOption(flag.longName);
    }

    @Nullable
    String text(Flag flag) {
        OptionSpec option = parsed.matchedOption(flag.longName);
        return option == null ? null : option.<String>getValue();
    }

    @Nullable
    Integer optional(Flag flag, int least, int most) {
        return has(flag) ? Integer.valueOf(integer(flag, least, most, 0)) : null;
    }

    int integer(Flag flag, int least, int most, int absent) {
        return (int) number(flag, least, most, absent);
    }

    long number(Flag flag, long least, long most, long absent) {
        String text = text(flag);
        if (text == null) {
            return absent;
        }
        long factor = flag != Flag.SIZE ? 1 : text.endsWith("K") ? 1 << 10 : text.endsWith("M") ? 1 << 20 : 1;
        try {
            long value =
                    Math.multiplyExact(Long.decode(factor == 1 ? text : text.substring(0, text.length() - 1)), factor);
            if (value >= least && value <= most) {
                return value;
            }
        } catch (NumberFormatException | ArithmeticException notANumber) {
            throw outOfRange(flag, least, most, text);
        }
        throw outOfRange(flag, least, most, text);
    }

    void refuseTogether(Flag one, Flag other) {
        if (has(one) && has(other)) {
            throw new ToolException(one + " and " + other + " cannot be used together. Drop one of them.");
        }
    }

    private static ToolException outOfRange(Flag flag, long least, long most, String text) {
        return new ToolException(flag + " takes a whole number from " + least + " to " + most
                + (flag == Flag.SIZE ? ", such as 4096, 64K or 1M" : "") + ", not '" + text + "'.");
    }
}
