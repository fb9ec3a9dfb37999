package io.verbs4j.results.export;

import io.verbs4j.VerbsException;
import io.verbs4j.check.model.CheckRun;
import io.verbs4j.tools.support.Diagnostics;
import io.verbs4j.tools.support.ExitStatus;
import io.verbs4j.tools.support.OutputFile;
import io.verbs4j.tools.support.RunInfo;
import io.verbs4j.tools.support.ToolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The files to which a checking command writes its result. */
public final class Exports {
    private final Map<OutputFile, Function<CheckRun, byte[]>> files = new LinkedHashMap<>();
    private final String kind;
    private final RunInfo run;
    private final Diagnostics diagnostics;
    private @Nullable ToolException unwritable;

    public Exports(String kind, RunInfo run, Diagnostics diagnostics) {
        this.kind = kind;
        this.run = run;
        this.diagnostics = diagnostics;
    }

    /** Adds a file if the user named one. If it cannot be written, {@link #guard} fails once it has replaced the others. */
    public void add(@Nullable Path file, Function<CheckRun, byte[]> format) {
        open(file, opened -> files.put(opened, format));
    }

    public void add(OutputFile file, Function<CheckRun, byte[]> format) {
        files.put(file, format);
    }

    /** Empties a file whose format cannot say that nothing was checked, and returns it if it can be written. */
    public @Nullable OutputFile clear(@Nullable Path file) {
        return open(file, OutputFile::clear);
    }

    private @Nullable OutputFile open(@Nullable Path file, Consumer<OutputFile> use) {
        if (file == null) {
            return null;
        }
        try {
            OutputFile opened = new OutputFile(file);
            use.accept(opened);
            return opened;
        } catch (ToolException failure) {
            unwritable = unwritable == null ? failure : unwritable;
            return null;
        }
    }

    /**
     * Runs checks that end by calling {@link #write}, and returns the exit status. An earlier run's result must not stay in the
     * files if they throw or the process is killed, so the files say that nothing is checked until then.
     */
    public int guard(Supplier<ExitStatus> checks) {
        CheckRun begun = CheckRun.notChecked(kind, run, "The run has started, and has not ended.");
        files.forEach((file, format) -> {
            if (!file.isStream() && Files.exists(file.path())) {
                tryToWrite(file, format.apply(begun));
            }
        });
        try {
            if (unwritable != null) {
                throw unwritable;
            }
            return checks.get().code;
        } catch (ToolException | VerbsException failure) {
            write(CheckRun.notChecked(kind, run, String.valueOf(failure.getMessage())));
            throw failure;
        }
    }

    /** Writes each file that it can, and returns the result with the status that the command exits with, which the files then have too. */
    public CheckRun write(CheckRun result) {
        List<OutputFile> failed = new ArrayList<>();
        files.forEach((file, format) -> {
            if (!tryToWrite(file, format.apply(result))) {
                failed.add(file);
            }
        });
        if (failed.isEmpty() || result.status() == result.status().unstored()) {
            return result;
        }
        files.keySet().removeIf(file -> failed.contains(file) || file.isStream());
        return write(result.withStatus(result.status().unstored()));
    }

    private boolean tryToWrite(OutputFile file, byte[] contents) {
        try {
            file.replace(contents);
            return true;
        } catch (ToolException failure) {
            diagnostics.error(String.valueOf(failure.getMessage()));
            return false;
        }
    }
}
