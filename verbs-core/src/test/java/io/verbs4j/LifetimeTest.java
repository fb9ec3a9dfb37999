package io.verbs4j;

import static io.verbs4j.AddressSpace.HUGE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbs4j.testing.StandIn;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The order of closing, and what a failed call leaves behind, as the stand-in logs them. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LifetimeTest {
    @RegisterExtension
    final StandIn standIn = new StandIn();

    private final AddressSpace addresses = new AddressSpace();

    @Test
    void deviceClosesItsChildrenInDependencyOrderOnce() {
        Side side = Side.connectedToItself();
        side.device.close();
        side.device.close();
        side.region.close();
        side.queuePair.close();

        assertThat(standIn.calls())
                .extracting(StandIn.Call::name)
                .endsWith("rts", "destroy_qp", "dereg_mr", "dealloc_pd", "destroy_cq", "close_device");
        assertThatIllegalStateException().isThrownBy(() -> side.region.segment().get(JAVA_BYTE, 0));
        assertThatIllegalStateException().isThrownBy(side.batch::post).withMessageContaining("queue pair is closed");
        assertThatIllegalStateException().isThrownBy(() -> side.queue.poll(side.done));
        assertThatIllegalStateException().isThrownBy(() -> side.domain.allocate(1));
        assertThatIllegalStateException().isThrownBy(() -> side.device.port(1).gids());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ibv_open_device",
                "ibv_query_device",
                "ibv_alloc_pd",
                "ibv_create_cq",
                "ibv_reg_mr",
                "ibv_query_port",
                "ibv_create_qp"
            })
    void failureDuringSetUpNamesTheVerbAndLeavesNothing(String verb) {
        standIn.set("FAIL", verb + ":12");

        assertThatThrownBy(Side::create).isInstanceOfSatisfying(VerbsException.class, failure -> {
            assertThat(failure.verb()).isEqualTo(verb);
            assertThat(failure.errno()).isEqualTo(12);
        });
        assertThat(standIn.liveObjects()).isZero();
    }

    @Test
    void failedRegistrationExplainsItselfAndUnmaps() throws IOException {
        try (Side side = Side.create()) {
            long before = addresses.hugeMappings();
            standIn.set("FAIL", "ibv_reg_mr:12");
            assertThatThrownBy(() -> side.domain.allocate(HUGE))
                    .hasMessageContainingAll(HUGE + " bytes", "CAP_IPC_LOCK");
            standIn.set("FAIL", "ibv_reg_mr:95");
            assertThatThrownBy(() -> side.domain.allocate(HUGE)).isInstanceOf(UnsupportedVerbException.class);
            assertThat(addresses.hugeMappings()).isEqualTo(before);
        }
    }

    @Test
    void failedDeregistrationKeepsTheMemory() {
        Side side = Side.connectedToItself();
        standIn.set("FAIL", "ibv_dereg_mr:16");
        assertThatThrownBy(side.region::close).hasMessageContaining("memory is kept");
        side.writeToSelf(1).inline();
        assertThat(side.batch.post()).isOne();
        assertThatThrownBy(side::close).isInstanceOf(VerbsException.class);
        side.region.segment().set(JAVA_BYTE, 0, (byte) 1);

        standIn.unset("FAIL");
        side.close();
        assertThat(standIn.liveObjects()).isZero();
    }
}
