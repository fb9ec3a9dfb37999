package io.verbs4j.examples;

import io.verbs4j.VerbsException;
import io.verbs4j.transport.TransportException;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;

/** The examples' single-letter options, and the way that they all end. */
final class CommandLine {
    /** A program that prints to the given stream. */
    interface Program {
        void run(String[] arguments, PrintStream out) throws IOException, InterruptedException;
    }

    private final Map<Character, String> options = new HashMap<>();
    private final List<String> operands = new ArrayList<>();
    private final String usage;

    CommandLine(String[] arguments, String switches, String valued, String usage) {
        this.usage = usage;
        Iterator<String> words = List.of(arguments).iterator();
        while (words.hasNext()) {
            String word = words.next();
            if (word.length() < 2 || word.charAt(0) != '-') {
                operands.add(word);
                continue;
            }
            int at = 1;
            while (at < word.length() && switches.indexOf(word.charAt(at)) >= 0) {
                options.put(word.charAt(at++), "");
            }
            if (at < word.length()) {
                boolean attached = at + 1 < word.length();
                if (valued.indexOf(word.charAt(at)) < 0 || !(attached || words.hasNext())) {
                    throw misuse(word + " is not an option, or lacks its value.");
                }
                options.put(word.charAt(at), attached ? word.substring(at + 1) : words.next());
            }
        }
    }

    /** Runs a program, and turns its failure into one line and exit status 1. */
    static void launch(Program program, String[] arguments) throws InterruptedException {
        try {
            program.run(arguments, System.out);
        } catch (IOException | VerbsException | TransportException | IllegalArgumentException failure) {
            System.err.println(failure.getMessage());
            System.exit(1);
        } catch (CompletionException wrapped) {
            System.err.println(
                    Objects.requireNonNullElse(wrapped.getCause(), wrapped).getMessage());
            System.exit(1);
        }
    }

    boolean has(char option) {
        return options.containsKey(option);
    }

    Optional<String> text(char option) {
        return Optional.ofNullable(options.get(option));
    }

    int number(char option, int absent, int least, int most) {
        String text = options.get(option);
        if (text == null) {
            return absent;
        }
        if (!text.matches("[0-9]{1,10}") || Long.parseLong(text) < least || Long.parseLong(text) > most) {
            throw misuse("-" + option + " takes a number from " + least + " to " + most + ", not '" + text + "'.");
        }
        return Integer.parseInt(text);
    }

    List<String> operands(int least, int most) {
        if (operands.size() < least || operands.size() > most) {
            throw misuse("There are too " + (operands.size() < least ? "few" : "many") + " arguments.");
        }
        return operands;
    }

    IllegalArgumentException misuse(String problem) {
        return new IllegalArgumentException(problem + "\nUsage: " + usage);
    }
}
