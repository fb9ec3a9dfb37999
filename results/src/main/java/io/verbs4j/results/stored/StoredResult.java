package io.verbs4j.results.stored;

import io.verbs4j.tools.support.RunInfo;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The checked contents of one file. */
public sealed interface StoredResult permits ToolResult, CheckResult {
    /** Returns what messages call the file. */
    String file();

    /** Returns what was run, such as "fabric" or "RDMA Write BW Test". */
    String kind();

    /** Returns null for C perftest's files, and for those of the first release. */
    @Nullable
    RunInfo run();

    /** Reads a file or a pipe. The name {@code -} stands for standard input. */
    static StoredResult read(Path path) {
        return read(path, path.toString());
    }

    /** Is like the other method, but the result goes by another name than its path. */
    static StoredResult read(Path path, String label) {
        return new ResultReader(false).read(path, label);
    }

    /** Reads a file that hosts are to be compared with. It refuses a key of an inventory that it does not know, and so could not compare. */
    static StoredResult readExpected(Path path) {
        return new ResultReader(true).read(path, path.toString());
    }
}
