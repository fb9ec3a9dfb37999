package io.verbs4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.transport.Endpoint;
import io.verbs4j.transport.Handler;
import io.verbs4j.transport.Listener;
import io.verbs4j.transport.Transport;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The README's program: a server that answers in capitals, and a client, in one process. */
public final class Greeting {
    private Greeting() {}

    public static void main(String[] arguments) throws Exception {
        try (Transport transport = Transport.rdma()) {
            Listener server = transport.listen(new InetSocketAddress("localhost", 0), (client, message) -> {
                String text = new String(message.toByteArray(), UTF_8);
                client.send(text.toUpperCase(Locale.ROOT).getBytes(UTF_8)).join();
            });

            CompletableFuture<byte[]> answer = new CompletableFuture<>();
            Handler handler = (peer, message) -> answer.complete(message.toByteArray());
            Endpoint endpoint = transport
                    .connect(server.address(), handler, Duration.ofSeconds(30))
                    .join();
            endpoint.send("hello".getBytes(UTF_8)).join();
            System.out.println(new String(answer.get(30, TimeUnit.SECONDS), UTF_8));
        }
    }
}
