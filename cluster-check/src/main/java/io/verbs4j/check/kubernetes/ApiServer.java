package io.verbs4j.check.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbs4j.tools.support.Deadline;
import io.verbs4j.tools.support.Documents;
import io.verbs4j.tools.support.InputFile;
import io.verbs4j.tools.support.ToolException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** The API server of the cluster in whose pod this process runs. */
public final class ApiServer {
    /** Kubernetes notes this name as the manager of each field that we set. */
    static final String MANAGER = "verbs4j";

    private static final Path ACCOUNT = Path.of("/var/run/secrets/kubernetes.io/serviceaccount");
    private static final String IN_A_POD = "This command runs in a pod of the Helm chart.";
    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(30);

    /** A server that restarts or is overloaded is tried again for so long. */
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private static final int CONFLICT = 409;
    private static final int TOO_MANY_REQUESTS = 429;

    /** The object has changed since it was read, or exists already. */
    static final class ConflictException extends ToolException {
        private static final long serialVersionUID = 1;

        ConflictException(String message) {
            super(message);
        }
    }

    final String namespace;
    private final String address;
    private final HttpClient client;

    public ApiServer() {
        String host = System.getenv("KUBERNETES_SERVICE_HOST");
        if (host == null) {
            throw new ToolException("KUBERNETES_SERVICE_HOST is not set. " + IN_A_POD);
        }
        address = "https://" + (host.contains(":") ? "[" + host + "]" : host) + ":"
                + Objects.requireNonNullElse(System.getenv("KUBERNETES_SERVICE_PORT"), "443");
        namespace = ofAccount("namespace");
        client = HttpClient.newBuilder()
                .sslContext(trusting(ofAccount("ca.crt")))
                .connectTimeout(REQUEST_TIMEOUT)
                .build();
    }

    private static String ofAccount(String file) {
        return new String(InputFile.read(ACCOUNT.resolve(file), 1 << 20, IN_A_POD), UTF_8).strip();
    }

    private static SSLContext trusting(String certificates) {
        try {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (Certificate each : CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(certificates.getBytes(UTF_8)))) {
                store.setCertificateEntry(Integer.toString(store.size()), each);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            return context;
        } catch (GeneralSecurityException | IOException damaged) {
            throw new ToolException(
                    "The cluster's certificate cannot be read: " + damaged.getMessage() + ". " + IN_A_POD, damaged);
        }
    }

    static String escaped(String parameter) {
        return URLEncoder.encode(parameter, UTF_8);
    }

    JsonNode get(String path) throws InterruptedException {
        return parse(text(path));
    }

    String text(String path) throws InterruptedException {
        return send("GET", path, "application/json", "");
    }

    void create(String path, JsonNode object) throws InterruptedException {
        send("POST", path, "application/json", object.toString());
    }

    /** Sends a strategic merge patch, which merges a node's conditions by their type. */
    void patch(String path, Map<String, ?> change) throws InterruptedException {
        send(
                "PATCH",
                path + "?fieldManager=" + MANAGER,
                "application/strategic-merge-patch+json",
                Documents.MAPPER.valueToTree(change).toString());
    }

    private String send(String method, String path, String type, String body) throws InterruptedException {
        for (Deadline deadline = Deadline.after(PATIENCE); ; Thread.sleep(Duration.ofSeconds(2))) {
            // The kubelet replaces the token before it expires.
            HttpRequest request = HttpRequest.newBuilder(URI.create(address + path))
                    .header("Authorization", "Bearer " + ofAccount("token"))
                    .header("Content-Type", type)
                    .method(method, HttpRequest.BodyPublishers.ofString(body))
                    .build();
            String trouble;
            try {
                HttpResponse<String> response = client.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                        .get(REQUEST_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
                int status = response.statusCode();
                if (status < 300) {
                    return response.body();
                }
                trouble = "it answered " + status + " (" + messageOf(response.body()) + ")";
                if (status < 500 && status != TOO_MANY_REQUESTS) {
                    String message = "The API server refused " + method + " " + path + ": " + trouble
                            + ". Check the chart's values and its RBAC.";
                    throw status == CONFLICT ? new ConflictException(message) : new ToolException(message);
                }
            } catch (ExecutionException | TimeoutException noAnswer) {
                trouble = "it did not answer (" + Objects.requireNonNullElse(noAnswer.getCause(), noAnswer) + ")";
            }
            if (deadline.hasPassed()) {
                throw new ToolException("The API server at " + address + " failed " + method + " " + path + ": "
                        + trouble + ". Check any network policy of this namespace.");
            }
        }
    }

    private static String messageOf(String body) {
        try {
            return Documents.MAPPER.readTree(body).path("message").asText();
        } catch (IOException notJson) {
            return body.lines().findFirst().orElse("");
        }
    }

    static JsonNode parse(String json) {
        try {
            return Documents.MAPPER.readTree(json);
        } catch (IOException damaged) {
            throw new ToolException("The API server's answer or the chart's Job is not JSON. " + IN_A_POD, damaged);
        }
    }
}
