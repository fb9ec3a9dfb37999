package io.verbs4j.perf.fabric;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.perf.net.MessageReader;
import io.verbs4j.perf.support.ToolException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Where one rank listens. */
public record Peer(String host, int port) {
    private static final int MAX_PEERS = 10_000;
    private static final int MAX_FILE_BYTES = 4 << 20;
    private static final Pattern RANGE = Pattern.compile("(.*)\\[([0-9]{1,6})-([0-9]{1,6})](.*)");
    private static final Pattern ENTRY = Pattern.compile(
            "(?:(?<name>\\w[\\w.-]{0,252})|\\[(?<six>[\\p{XDigit}:.]+(%[\\w.]+)?)])(?::(?<port>[0-9]{1,5}))?|(?<bare>\\p{XDigit}*:[\\p{XDigit}:]*:[\\p{XDigit}.]*)");

    /** Reads a file with one entry a line, or else a list with commas. */
    public static List<Peer> parse(String fileOrList, int usualPort) {
        boolean isFile = fileOrList.contains("/") || Files.exists(Path.of(fileOrList));
        List<String> lines = isFile ? read(Path.of(fileOrList)) : List.of(fileOrList.split(",", -1));
        Map<Peer, Integer> places = new LinkedHashMap<>();
        for (int number = 1; number <= lines.size(); number++) {
            String unit = isFile ? "line" : "entry";
            String where = (isFile ? fileOrList + ", line " : "--peers, entry ") + number;
            // An MPI hostfile's slots mean nothing here: a host runs one rank.
            String entry = lines.get(number - 1)
                    .replaceFirst("#.*", "")
                    .replaceAll("(?i)\\h(max[_-])?slots\\h*=\\h*[0-9]+", "")
                    .replaceAll("^\\h+|\\h+$", "");
            for (String each : entry.isEmpty() ? List.<String>of() : expand(entry, where)) {
                Peer peer = of(each, usualPort, where);
                Integer earlier = places.putIfAbsent(peer, number);
                if (earlier != null) {
                    throw new ToolException(where + ": " + peer.host + " is on " + unit + " " + earlier
                            + " already. List each host once, or give each its own port.");
                }
            }
            if (places.size() > MAX_PEERS) {
                throw new ToolException(where + ": there are more than " + MAX_PEERS + " hosts. Test them in groups.");
            }
        }
        if (places.size() < 2) {
            throw new ToolException(
                    "--peers " + fileOrList + " names " + places.size() + " host(s), so there is no pair to test."
                            + " Give a file that exists, or two or more hosts with commas.");
        }
        return List.copyOf(places.keySet());
    }

    private static List<String> read(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
            if (bytes.length > MAX_FILE_BYTES) {
                throw new IOException("too large");
            }
            return new String(bytes, UTF_8).replace("\ufeff", "").lines().toList();
        } catch (IOException failure) {
            throw new ToolException(
                    "Cannot read " + file
                            + " as a list of hosts. Check that it is a readable file with one host a line.",
                    failure);
        }
    }

    /** {@code node[08-10]} is three hosts. */
    private static List<String> expand(String entry, String where) {
        Matcher range = RANGE.matcher(entry);
        if (!range.matches()) {
            return List.of(entry);
        }
        int first = Integer.parseInt(range.group(2));
        int last = Integer.parseInt(range.group(3));
        if (last < first || last - first >= MAX_PEERS) {
            throw malformed(entry, where);
        }
        return IntStream.rangeClosed(first, last)
                .mapToObj(number -> range.group(1)
                        + String.format(Locale.ROOT, "%0" + range.group(2).length() + "d", number)
                        + range.group(4))
                .toList();
    }

    private static Peer of(String entry, int usualPort, String where) {
        Matcher parts = ENTRY.matcher(entry);
        int port =
                !parts.matches() ? 0 : parts.group("port") == null ? usualPort : Integer.parseInt(parts.group("port"));
        if (port < 1 || port > 65535) {
            throw malformed(entry, where);
        }
        String host = Stream.of("name", "six", "bare")
                .map(parts::group)
                .filter(Objects::nonNull)
                .findFirst()
                .orElseThrow();
        return new Peer(host.toLowerCase(Locale.ROOT), port);
    }

    private static ToolException malformed(String entry, String where) {
        return new ToolException(where + ": '" + MessageReader.cut(entry, 60).replaceAll("[^ -~]", "?")
                + "' is not a host. Write HOST, HOST:PORT or a range such as node[1-8], in UTF-8.");
    }

    /** Returns the names to print. They include the ports only if two ranks are on one host. */
    static List<String> labels(List<Peer> peers) {
        boolean distinct = peers.stream().map(Peer::host).distinct().count() == peers.size();
        return peers.stream()
                .map(peer -> distinct ? peer.host : peer.host + ":" + peer.port)
                .toList();
    }
}
