package io.verbs4j.examples;

import io.verbs4j.transport.Listener;
import io.verbs4j.transport.Transport;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Serves a {@link BlockStore}, or puts a file into one, or gets a block from it. */
public final class BlockStoreCommand {
    private static final String USAGE =
            "BlockStoreCommand [-p PORT] [-n BLOCKS], or BlockStoreCommand [-p PORT] HOST put|get BLOCK FILE";

    private BlockStoreCommand() {}

    public static void main(String[] arguments) throws InterruptedException {
        CommandLine.launch(BlockStoreCommand::run, arguments);
    }

    static void run(String[] arguments, PrintStream out) throws IOException, InterruptedException {
        CommandLine line = new CommandLine(arguments, "", "pn", USAGE);
        List<String> operands = line.operands(0, 4);
        int port = line.number('p', 7475, 0, 65535);
        if (!operands.isEmpty()
                && (operands.size() < 4
                        || !operands.get(1).matches("put|get")
                        || !operands.get(2).matches("[0-9]{1,9}"))) {
            throw line.misuse("A client takes a host, put or get, a block's number and a file.");
        }
        try (Transport transport = Transport.rdma()) {
            if (operands.isEmpty()) {
                Listener listener =
                        BlockStore.serve(transport, new InetSocketAddress(port), line.number('n', 64, 1, 1 << 20));
                out.println("Serving on port " + listener.address().getPort());
                Thread.currentThread().join();
            }
            BlockStore.Client client =
                    new BlockStore.Client(transport, new InetSocketAddress(operands.getFirst(), port));
            int block = Integer.parseInt(operands.get(2));
            if (operands.get(1).equals("put")) {
                try (InputStream file = new FileInputStream(operands.get(3))) {
                    client.put(block, file.readNBytes(BlockStore.BLOCK_BYTES + 1));
                }
            } else {
                Files.write(Path.of(operands.get(3)), client.get(block));
            }
        }
    }
}
