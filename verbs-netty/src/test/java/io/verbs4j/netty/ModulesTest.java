package io.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import io.netty.resolver.NameResolver;
import io.netty.util.NetUtil;
import io.verbs4j.Device;
import io.verbs4j.nio.RdmaSelectorProvider;
import io.verbs4j.testing.Program;
import io.verbs4j.transport.Transport;
import java.nio.file.Path;
import java.util.Map;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ModulesTest {
    private static String locationOf(Class<?> type) {
        return type.getProtectionDomain().getCodeSource().getLocation().getPath();
    }

    @Test
    void jlinkMakesARuntimeOfIt(@TempDir Path directory) {
        String modules = Stream.of(
                        RdmaIoHandler.class,
                        RdmaSelectorProvider.class,
                        Transport.class,
                        Device.class,
                        ByteBuf.class,
                        EventLoop.class,
                        NameResolver.class,
                        NetUtil.class)
                .map(ModulesTest::locationOf)
                .collect(Collectors.joining(":"));
        Path runtime = directory.resolve("runtime");

        assertThat(ToolProvider.findFirst("jlink")
                        .orElseThrow()
                        .run(
                                System.out,
                                System.err,
                                "--module-path",
                                modules,
                                "--add-modules",
                                "io.verbs4j.netty",
                                "--output",
                                runtime.toString()))
                .isZero();
        assertThat(Program.run(Map.of(), runtime + "/bin/java", "--list-modules")
                        .requireSuccess()
                        .out())
                .contains("io.verbs4j.netty", "io.verbs4j.nio");
    }
}
