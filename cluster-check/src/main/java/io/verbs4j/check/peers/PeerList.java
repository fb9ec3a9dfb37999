package io.verbs4j.check.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbs4j.tools.net.MessageReader;
import io.verbs4j.tools.support.InputFile;
import io.verbs4j.tools.support.Phrases;
import io.verbs4j.tools.support.ToolException;
import java.io.File;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads the value of {@code --peers}. */
public final class PeerList {
    public static final int MAX_PEERS = 10_000;
    private static final int MAX_FILE_BYTES = 4 << 20;
    /** PBS lists a host once for each of its cores. */
    private static final int MAX_MENTIONS = 2_000_000;

    private PeerList() {}

    /** Reads a file, or else a list with commas. The consumer is told if a file names a host more than once, or may be read in two ways. */
    public static List<Peer> parse(String fileOrList, int usualPort, Consumer<String> notes) {
        return parse(fileOrList, usualPort, 2, notes);
    }

    /** Is like {@link #parse}, but takes a single host too, unless that is a bare word, which may be the mistyped name of a file. */
    public static List<Peer> parseOneOrMore(String fileOrList, int usualPort, Consumer<String> notes) {
        boolean isClear = isFile(fileOrList) || fileOrList.contains(":") || fileOrList.matches("[0-9.]+");
        return parse(fileOrList, usualPort, isClear ? 1 : 2, notes);
    }

    private static boolean isFile(String fileOrList) {
        return fileOrList.contains("/") || new File(fileOrList).exists();
    }

    private static List<Peer> parse(String fileOrList, int usualPort, int fewest, Consumer<String> notes) {
        boolean isFile = isFile(fileOrList);
        Map<Peer, Peer> peerByName = new LinkedHashMap<>();
        int mentions = 0;
        for (HostEntry entry : isFile ? entriesOfFile(fileOrList, notes) : entriesOfList("--peers", fileOrList)) {
            for (Peer peer : entry.peers(usualPort)) {
                Peer key = new Peer(peer.name(), peer.port());
                Peer earlier = peerByName.get(key);
                if (earlier != null && !isFile) {
                    throw new ToolException(entry.where() + ": " + peer.name()
                            + " is in the list already. List each host once, or give each its own port above 256.");
                }
                // An inventory may give a host's address under only one of its groups.
                peerByName.put(key, earlier == null || entry.address() != null ? peer : earlier);
                if (peerByName.size() > MAX_PEERS || ++mentions > MAX_MENTIONS) {
                    throw new ToolException(
                            entry.where() + ": There are more than " + MAX_PEERS + " hosts. Test them in groups.");
                }
            }
        }
        List<Peer> peers = List.copyOf(peerByName.values());
        if (peers.size() < fewest) {
            throw new ToolException("--peers " + MessageReader.cut(fileOrList, 200) + " names "
                    + Phrases.count(peers.size(), "host") + ", so there is no pair to test."
                    + " Give a file that exists, or two or more hosts with commas.");
        }
        requireDistinctAddresses(fileOrList, peers);
        if (mentions > peers.size()) {
            notes.accept(fileOrList + " names some hosts more than once. Each counts once, which makes " + peers.size()
                    + " hosts.");
        }
        return peers;
    }

    /** Returns a peer for each address that a DNS name has now, in an order that is the same on every host. */
    public static List<Peer> discover(String name, int port) {
        try {
            return Stream.of(InetAddress.getAllByName(name))
                    .map(InetAddress::getHostAddress)
                    .sorted()
                    .map(address -> new Peer(address, port))
                    .toList();
        } catch (UnknownHostException unknown) {
            throw new ToolException("The name '" + name + "' has no address. Check the value of --discover.", unknown);
        }
    }

    /** Returns the hosts in one of Slurm's variables. */
    static List<Peer> ofVariable(String variable, String list, int port) {
        return entriesOfList(variable, list).stream()
                .flatMap(entry -> entry.peers(port).stream())
                .toList();
    }

    private static void requireDistinctAddresses(String file, List<Peer> peers) {
        Map<Peer, Peer> peerByAddress = new HashMap<>();
        for (Peer peer : peers) {
            Peer other = peerByAddress.put(new Peer(peer.host(), peer.port()), peer);
            if (other != null) {
                throw new ToolException(
                        file + ": " + other.name() + " and " + peer.name() + " both have the address " + peer.host()
                                + ". Keep one of them, or list the addresses at which the hosts reach each other.");
            }
        }
    }

    private static List<HostEntry> entriesOfList(String source, String list) {
        List<String> items = HostRanges.split(list);
        return IntStream.range(0, items.size())
                .mapToObj(index -> new HostEntry(source + ", entry " + (index + 1), items.get(index)))
                .toList();
    }

    private static List<HostEntry> entriesOfFile(String file, Consumer<String> notes) {
        String text = new String(
                        InputFile.read(
                                Path.of(file),
                                MAX_FILE_BYTES,
                                "--peers needs a file with one host on each line, such as 'kubectl get nodes -o name' prints."),
                        UTF_8)
                .replace("\ufeff", "");
        if (text.contains("\0")) {
            throw new ToolException(file + " is not text in UTF-8; it may be in UTF-16. Save it as UTF-8.");
        }
        return HostDocuments.isDocument(text) ? HostDocuments.read(file, text) : HostLines.read(file, text, notes);
    }
}
