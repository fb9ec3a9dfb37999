package io.verbs4j.check.monitor;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class NewestClientsTest {
    @Test
    void turnsAClientAwayWhileTheDroppedOnesDoNotEnd() throws Exception {
        NewestClients clients = new NewestClients();
        CompletableFuture<Void> stuck = new CompletableFuture<>();
        try {
            assertThatThrownBy(() -> {
                        for (int client = 0; client < 100; client++) {
                            clients.execute(stuck::join);
                        }
                    })
                    .isInstanceOf(RejectedExecutionException.class);
        } finally {
            stuck.complete(null);
        }

        CompletableFuture.runAsync(() -> {}, clients).get(30, TimeUnit.SECONDS);
    }
}
