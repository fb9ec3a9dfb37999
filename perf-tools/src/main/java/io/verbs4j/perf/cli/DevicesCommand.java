package io.verbs4j.perf.cli;

import io.verbs4j.perf.host.Inventory;
import io.verbs4j.perf.inspect.DeviceReport;
import io.verbs4j.perf.support.Diagnostics;
import io.verbs4j.perf.support.Json;
import io.verbs4j.perf.support.ToolException;
import java.io.PrintStream;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** {@code verbs4j devices}. */
final class DevicesCommand implements Subcommand.Action {
    @Option(names = "--json", description = "Print JSON")
    boolean json;

    @Override
    public int run(PrintStream out, Diagnostics diagnostics) {
        Inventory inventory = Inventory.take(Path.of("/sys"));
        if (json) {
            out.writeBytes(Json.write(DeviceReport.json(inventory)));
        } else {
            DeviceReport.print(inventory, out);
        }
        if (inventory.ports().isEmpty()) {
            throw new ToolException(inventory.problem());
        }
        return 0;
    }
}
