package io.verbs4j.check.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.verbs4j.tools.support.ToolException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.function.Supplier;

/** Serves {@code /metrics} and {@code /healthz} over HTTP. It calls no driver, so a stuck card cannot delay it. */
final class MetricsServer implements AutoCloseable {
    private static final String PLAIN_TEXT = "text/plain; charset=utf-8";

    private static final int BACKLOG = 1024;

    private final HttpServer server;
    private final MonitorMetrics metrics;
    private final Supplier<Optional<String>> problem;

    /** The supplier says what is wrong with the daemon, if anything is. */
    MetricsServer(InetSocketAddress address, MonitorMetrics metrics, Supplier<Optional<String>> problem) {
        this.metrics = metrics;
        this.problem = problem;
        // The JDK's server has no other way to limit its clients. The times are in seconds.
        System.setProperty("sun.net.httpserver.maxReqTime", "10");
        System.setProperty("sun.net.httpserver.maxRspTime", "30");
        System.setProperty("jdk.httpserver.maxConnections", "4096");
        try {
            server = HttpServer.create(address, BACKLOG);
        } catch (IOException failure) {
            throw new ToolException(
                    "Cannot serve metrics on " + address.getHostString() + " port " + address.getPort() + ": "
                            + failure.getMessage()
                            + ". Give --metrics-address an address of this host, and --metrics-port a free port.",
                    failure);
        }
        server.setExecutor(new NewestClients());
        server.createContext("/", this::answer);
        server.start();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            switch (exchange.getRequestURI().getPath()) {
                case "/metrics" -> {
                    ByteArrayOutputStream text = new ByteArrayOutputStream();
                    PrometheusTextFormatWriter.create().write(text, metrics.snapshot());
                    send(exchange, 200, PrometheusTextFormatWriter.CONTENT_TYPE, text.toByteArray());
                }
                case "/healthz" -> {
                    Optional<String> found = problem.get();
                    send(
                            exchange,
                            found.isEmpty() ? 200 : 503,
                            PLAIN_TEXT,
                            (found.orElse("ok") + "\n").getBytes(UTF_8));
                }
                default -> send(exchange, 404, PLAIN_TEXT, "Ask for /metrics or /healthz.\n".getBytes(UTF_8));
            }
        }
    }

    private static void send(HttpExchange exchange, int status, String type, byte[] body) throws IOException {
        boolean headOnly = exchange.getRequestMethod().equals("HEAD");
        exchange.getResponseHeaders().set("Content-Type", type);
        exchange.sendResponseHeaders(status, headOnly ? -1 : body.length);
        if (!headOnly) {
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
