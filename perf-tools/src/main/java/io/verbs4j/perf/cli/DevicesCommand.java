package io.verbs4j.perf.cli;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.host.Linux;
import io.verbs4j.perf.inspect.DevicesDocument;
import io.verbs4j.perf.inspect.DevicesReport;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.Documents;
import io.verbs4j.perf.support.ToolException;
import java.io.PrintStream;
import picocli.CommandLine.Option;

/** {@code verbs4j devices}. */
final class DevicesCommand implements Subcommand.Action {
    @Option(names = "--json", description = "Print JSON")
    boolean json;

    @Override
    public int run(PrintStream out, Diagnostics diagnostics) {
        Inventory inventory = Inventory.take(Linux.SYSFS);
        DevicesDocument devices = DevicesDocument.of(inventory);
        if (json) {
            out.writeBytes(Documents.pretty(devices));
        } else {
            DevicesReport.print(devices, out);
        }
        if (inventory.ports().isEmpty()) {
            throw new ToolException(inventory.whyNoPorts().orElseThrow());
        }
        return 0;
    }
}
