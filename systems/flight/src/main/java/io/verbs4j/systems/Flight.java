package io.verbs4j.systems;

import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Serves a column of squares if it has an argument, and else fetches that column and prints how many of them are right. */
public final class Flight extends NoOpFlightProducer {
    private static final Location LOCATION = Location.forGrpcInsecure("127.0.0.1", 8815);
    private static final BufferAllocator MEMORY = new RootAllocator();
    private static final int BATCHES = 40;
    private static final int ROWS = 100_000;

    private Flight() {}

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            FlightServer server =
                    FlightServer.builder(MEMORY, LOCATION, new Flight()).build().start();
            System.out.println("Serving");
            server.awaitTermination();
            return;
        }
        long row = 0;
        long right = 0;
        try (FlightClient client = FlightClient.builder(MEMORY, LOCATION).build();
                FlightStream stream = client.getStream(new Ticket(new byte[0]))) {
            while (stream.next()) {
                BigIntVector squares = (BigIntVector) stream.getRoot().getVector(0);
                for (int index = 0; index < squares.getValueCount(); index++, row++) {
                    right += squares.get(index) == row * row ? 1 : 0;
                }
            }
        }
        System.out.println(right + " of " + row + " rows are right.");
    }

    @Override
    public void getStream(CallContext context, Ticket ticket, ServerStreamListener listener) {
        BigIntVector squares = new BigIntVector("square", MEMORY);
        try (VectorSchemaRoot root = VectorSchemaRoot.of(squares)) {
            listener.start(root);
            for (long batch = 0; batch < BATCHES; batch++) {
                squares.allocateNew(ROWS);
                for (int index = 0; index < ROWS; index++) {
                    long row = batch * ROWS + index;
                    squares.set(index, row * row);
                }
                root.setRowCount(ROWS);
                listener.putNext();
            }
            listener.completed();
        }
    }
}
