package io.verbs4j.perf.options;

import io.verbs4j.tools.support.ToolException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Splits a command line as getopt_long does, among all of perftest's options, so that an abbreviation never comes to
 * mean another option here, and one that we lack is refused by name. picocli abbreviates by other rules, and refuses
 * values that look like options.
 */
final class Getopt {
    private static final String OLD_SOURCE_NAME = "--source_ip";
    private static final String UNSUPPORTED_LETTERS = "BEGJKLPYZjkv";

    static final List<String> UNSUPPORTED =
            List.of(("--aes_block_size --aes_xts --client --congest_type --connectionless --cpu_id --credentials_path"
                            + " --data_enc_key_app_path --data_enc_keys_number --dest_ip --dest_mac --dest_port"
                            + " --dont_xchg_versions --encrypt_on_tx --ethertype --flows --flows_burst --gpu_touch --kek_path"
                            + " --local_ip --local_mac --local_port --log_active_dci_streams --log_dci_streams --mac_fwd"
                            + " --opencl_platform_id --ph --promiscuous --raw_ipv6 --raw_mcast --remote_ip --remote_mac"
                            + " --remote_port --reply_every --server --sig_before --sig_offload --sniffer --source_mac"
                            + " --source_port --tcp --tph_mem --typical_pkt_size --use_hl"
                            + " --use_ib_dm_dmabuf --use_mlu --use_mlu_dmabuf --use_musa --use_musa_bus_id --use_musa_dmabuf"
                            + " --use_musa_pcie_mapping --use_neuron --use_neuron_dmabuf --use_ooo --use_opencl"
                            + " --use_rss --vlan_en --vlan_pcp")
                    .split(" ", -1));

    private Getopt() {}

    static Arguments parse(List<String> commandLine) {
        Map<Flag, String> options = new EnumMap<>(Flag.class);
        List<String> operands = new ArrayList<>();
        Iterator<String> rest = commandLine.iterator();
        while (rest.hasNext()) {
            String argument = rest.next();
            if (argument.equals("--")) {
                rest.forEachRemaining(operands::add);
            } else if (argument.startsWith("--")) {
                int equals = argument.indexOf('=');
                Flag flag = named(equals < 0 ? argument : argument.substring(0, equals));
                options.put(flag, valueOf(flag, equals < 0 ? null : argument.substring(equals + 1), rest));
            } else if (argument.startsWith("-") && argument.length() > 1) {
                addCluster(argument, rest, options);
            } else {
                operands.add(argument);
            }
        }
        return new Arguments(options, operands);
    }

    private static void addCluster(String argument, Iterator<String> rest, Map<Flag, String> options) {
        for (int at = 1; at < argument.length(); at++) {
            Flag flag = lettered(argument.charAt(at));
            if (!flag.parameter.isEmpty()) {
                options.put(flag, valueOf(flag, at + 1 < argument.length() ? argument.substring(at + 1) : null, rest));
                return;
            }
            options.put(flag, "");
        }
    }

    private static String valueOf(Flag flag, @Nullable String attached, Iterator<String> rest) {
        if (flag.parameter.isEmpty()) {
            if (attached != null) {
                throw new ToolException(flag + " takes no value. Drop '=" + attached + "'.");
            }
            return "";
        }
        String value = attached == null && rest.hasNext() ? rest.next() : attached;
        if (value == null || value.isEmpty()) {
            throw new ToolException(flag + " needs a value: " + flag.parameter + ".");
        }
        return value;
    }

    private static Flag lettered(char letter) {
        for (Flag flag : Flag.values()) {
            if (flag.shortName.equals("-" + letter)) {
                return flag;
            }
        }
        throw UNSUPPORTED_LETTERS.indexOf(letter) >= 0 ? unsupported("-" + letter) : unknown("-" + letter);
    }

    private static Flag named(String start) {
        Map<String, Flag> flags = new HashMap<>();
        flags.put(OLD_SOURCE_NAME, Flag.SOURCE);
        for (Flag flag : Flag.values()) {
            flags.put(flag.longName, flag);
        }
        List<String> all = new ArrayList<>(flags.keySet());
        all.addAll(UNSUPPORTED);
        List<String> matches = new ArrayList<>();
        for (String name : all.contains(start) ? List.of(start) : all) {
            if (name.startsWith(start)) {
                matches.add(name);
            }
        }
        if (matches.size() != 1) {
            Collections.sort(matches);
            throw matches.isEmpty()
                    ? unknown(start)
                    : new ToolException(start + " could be " + String.join(", ", matches) + ". Write more of it.");
        }
        Flag flag = flags.get(matches.getFirst());
        if (flag == null) {
            throw unsupported(matches.getFirst());
        }
        return flag;
    }

    private static ToolException unsupported(String name) {
        return new ToolException(
                "perftest's " + name + " is unsupported in verbs4j. Drop it, or use perftest for this test.");
    }

    private static ToolException unknown(String name) {
        return new ToolException("There is no option " + name + ". --help lists the options.");
    }
}
