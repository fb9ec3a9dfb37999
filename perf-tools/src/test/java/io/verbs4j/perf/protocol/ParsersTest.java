package io.verbs4j.perf.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.verbs4j.Gid;
import io.verbs4j.Mtu;
import io.verbs4j.perf.figures.Bandwidth;
import io.verbs4j.perf.options.ToolCommand;
import io.verbs4j.perf.plan.Tool;
import io.verbs4j.perf.plan.Unit;
import io.verbs4j.tools.net.ControlChannel;
import io.verbs4j.tools.net.PeerException;
import io.verbs4j.tools.net.ScriptedClient;
import io.verbs4j.tools.support.ToolException;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded properties of the protocol's parsers: any splitting reads the same, and any damage gives a clean error. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ParsersTest {
    private static final Keys KEYS = new Keys(1, 2, 3, 4, 5, 6, new Gid(7, 8));
    private static final Bandwidth ROW = new Bandwidth(4096, 1L << 45, 2e6, 1e6);
    private static final ToolCommand COMMAND = new ToolCommand(Tool.WRITE_BW, List.of("-s", "4096"));

    /** Returns all that a client sends in a one-way test. */
    private static byte[] conversation(boolean verbs4j, String... proposal) {
        byte[] options = String.join("\0", proposal).getBytes(UTF_8);
        List<byte[]> messages = new ArrayList<>(List.of(
                new byte[] {0, 0, 16, 0}, new byte[] {0, 0, 0, 64}, new byte[] {'5', 0}, KEYS.encode(), KEYS.encode()));
        for (long field : Arrays.copyOf(ResultExchange.encode(ROW, Unit.GIGABITS), 5)) {
            messages.add(ByteBuffer.allocate(8).putLong(field).array());
        }
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        all.writeBytes(Arrays.copyOf((verbs4j ? "6.27\0verbs4j\2" : "6.06").getBytes(US_ASCII), 16));
        if (verbs4j) {
            messages.addFirst(ByteBuffer.allocate(2 + options.length)
                    .putShort((short) options.length)
                    .put(options)
                    .array());
        }
        for (byte[] message : messages) {
            all.writeBytes(verbs4j ? ScriptedClient.dataFrame(message) : message);
            all.writeBytes(verbs4j ? ScriptedClient.frameToSkip(message.length % 2 == 0) : new byte[0]);
        }
        return all.toByteArray();
    }

    private static byte[] conversation(boolean verbs4j) {
        return conversation(verbs4j, "ib-write-bw", "--size=4096");
    }

    private static ResultExchange.Answer serve(ScriptedClient script) {
        try (ControlChannel channel = script.serverChannel()) {
            Version version = Version.trade(channel);
            Handshake.negotiate(
                    channel,
                    version,
                    OptionNegotiation.reach(channel, COMMAND, COMMAND.plan()),
                    Mtu.MTU_4096,
                    16,
                    _ -> Integer.MAX_VALUE);
            KeyExchange keys = new KeyExchange(channel, version);
            keys.learn(List.of(KEYS));
            keys.barrier();
            return new ResultExchange(channel, false).receive();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anySplittingReadsTheSame(boolean verbs4j) {
        for (int seed = 0; seed < 300; seed++) {
            assertThat(serve(new ScriptedClient(conversation(verbs4j), new Random(seed))))
                    .isEqualTo(new ResultExchange.Answer(ROW, Unit.GIGABITS));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void everyTruncationIsAnError(boolean verbs4j) {
        byte[] whole = conversation(verbs4j);
        for (int length = 0; length < whole.length - (verbs4j ? 6 : 0); length++) {
            ScriptedClient script = new ScriptedClient(Arrays.copyOf(whole, length), new Random(length));
            assertThatExceptionOfType(PeerException.class).isThrownBy(() -> serve(script));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void fuzzedInputGivesOnlyCleanErrors(boolean verbs4j) {
        int failures = 0;
        for (int seed = 0; seed < 10_000; seed++) {
            Random random = new Random(seed * 7919L);
            byte[] bytes = conversation(verbs4j);
            for (int damage = 1 + random.nextInt(4); damage > 0; damage--) {
                int at = random.nextInt(bytes.length);
                switch (random.nextInt(4)) {
                    case 0 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
                    case 1 -> bytes[at] = (byte) random.nextInt();
                    case 2 ->
                        System.arraycopy(bytes, at, bytes, random.nextInt(at + 1), random.nextInt(bytes.length - at));
                    default -> bytes = Arrays.copyOf(bytes, bytes.length + random.nextInt(30_000));
                }
            }
            ScriptedClient script = new ScriptedClient(bytes, random);
            Throwable failure = catchThrowable(() -> serve(script));
            if (failure != null) {
                failures++;
                assertThat(failure)
                        .as("seed %d", seed)
                        .isInstanceOf(ToolException.class)
                        .message()
                        .doesNotContainPattern("\\p{Cntrl}");
            }
        }
        assertThat(failures).isGreaterThan(5000);
    }

    @Test
    void binaryKeysOfAnyBytesDecodeAndOursReadBack() {
        Random random = new Random(1);
        for (int length : List.of(BinaryKeys.SHORT_FORM, BinaryKeys.LONG_FORM)) {
            for (int round = 0; round < 1000; round++) {
                byte[] bytes = new byte[length];
                random.nextBytes(bytes);
                Keys keys = BinaryKeys.decode(bytes);
                assertThat(BinaryKeys.decode(BinaryKeys.encode(keys, length))).isEqualTo(keys);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--out_json",
                "--mmap=/etc/passwd",
                "--memory-limit=99999",
                "elsewhere",
                "--size=0",
                "--of_the_future"
            })
    void peerCannotSetOptionsOfOurHost(String option) {
        assertThatThrownBy(() -> serve(new ScriptedClient(conversation(true, "ib-write-bw", option), new Random(1))))
                .isInstanceOf(ToolException.class)
                .hasMessageContaining("cannot be used here");
    }

    @Test
    void opensWithTheDocumentedBytes() {
        ScriptedClient script = new ScriptedClient(conversation(true), new Random(1));
        serve(script);
        assertThat(new String(script.received(), US_ASCII))
                .startsWith("6.29\0verbs4j\3\0\0\0" + "\1\0\31" + "\0\27ib-write-bw\0--size=4096");
    }
}
