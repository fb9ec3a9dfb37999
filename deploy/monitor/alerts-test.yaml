# Run it with 'promtool test rules alerts-test.yaml'. Each series has one value a minute.
rule_files: [alerts.yaml]
tests:
  - name: A port that goes down, and one that was never used
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_active{host="sick", device="mlx5_0", port="1"}', values: 1x4 0x20}
      - {series: 'verbs4j_monitor_port_recent_downs{host="sick", device="mlx5_0", port="1"}', values: 0x4 1x20}
      - {series: 'verbs4j_monitor_port_active{host="unused", device="mlx5_0", port="1"}', values: 0x25}
      - {series: 'verbs4j_monitor_info{host="sick"}', values: 1x25}
      - {series: 'verbs4j_monitor_info{host="unused"}', values: 1x25}
    alert_rule_test:
      - alertname: RdmaPortDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", severity: critical}
            exp_annotations: {summary: "sick mlx5_0 port 1 is down. Check its cable and switch port."}
      - alertname: RdmaLinkFlapped
        eval_time: 10m
        exp_alerts: []

  - name: A flap between two scrapes
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_active{host="sick", device="mlx5_0", port="1"}', values: 1x40}
      - {series: 'verbs4j_monitor_port_recent_downs{host="sick", device="mlx5_0", port="1"}', values: 0x4 1x15 0x20}
    alert_rule_test:
      - alertname: RdmaLinkFlapped
        eval_time: 6m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", severity: warning}
            exp_annotations: {summary: "sick mlx5_0 port 1 went down and came back. Check its cable and transceiver."}
      - alertname: RdmaLinkFlapped
        eval_time: 30m
        exp_alerts: []
      - alertname: RdmaPortDown
        eval_time: 6m
        exp_alerts: []

  - name: A link that comes back at half its rate, and one that stays down
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_rate_bytes_per_second{host="sick", device="mlx5_0", port="1"}', values: 50e9x4 25e9x20}
      - {series: 'verbs4j_monitor_port_rate_bytes_per_second{host="down", device="mlx5_0", port="1"}', values: 50e9x4 0x20}
      - {series: 'verbs4j_monitor_port_active{host="sick", device="mlx5_0", port="1"}', values: 1x25}
    alert_rule_test:
      - alertname: RdmaLinkSlower
        eval_time: 10m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", severity: warning}
            exp_annotations: {summary: "sick mlx5_0 port 1 runs below its earlier rate. Reseat its cable."}

  - name: New errors, old errors and congestion
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_events_total{host="sick", device="mlx5_0", port="1", counter="symbol_error"}', values: 0+5x40}
      - {series: 'verbs4j_monitor_port_events_total{host="old", device="mlx5_0", port="1", counter="symbol_error"}', values: 70x40}
      - {series: 'verbs4j_monitor_port_events_total{host="stray", device="mlx5_0", port="1", counter="symbol_error"}', values: 0x4 1x35}
      - {series: 'verbs4j_monitor_port_events_total{host="busy", device="mlx5_0", port="1", counter="np_cnp_sent"}', values: 0+900x40}
    alert_rule_test:
      - alertname: RdmaPhysicalErrors
        eval_time: 30m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", counter: symbol_error, severity: warning}
            exp_annotations: {summary: "sick mlx5_0 port 1 counts symbol_error. Reseat or replace its cable or transceiver."}

  - name: A reset
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_recent_failures{host="sick", device="mlx5_0", port="1"}', values: 0x4 1x20}
      - {series: 'verbs4j_monitor_port_recent_failures{host="healthy", device="mlx5_0", port="1"}', values: 0x25}
    alert_rule_test:
      - alertname: RdmaDeviceFailed
        eval_time: 10m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", severity: critical}
            exp_annotations: {summary: "sick mlx5_0 port 1 failed or was reset. See the monitor's log and the kernel's."}

  - name: A port that loses 5% and has an idle group, a healthy one that probes a dead peer, and one that has a single peer
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_probes_lost_total{host="sick", device="mlx5_0", port="1", group="0"}', values: 0+1x40}
      - {series: 'verbs4j_monitor_probes_lost_total{host="sick", device="mlx5_0", port="1", group="1"}', values: 0+1x40}
      - {series: 'verbs4j_monitor_probes_lost_total{host="sick", device="mlx5_0", port="1", group="2"}', values: 0x40}
      - {series: 'verbs4j_monitor_probes_lost_total{host="healthy", device="mlx5_0", port="1", group="0"}', values: 0+20x40}
      - {series: 'verbs4j_monitor_probes_lost_total{host="healthy", device="mlx5_0", port="1", group="1"}', values: 0x40}
      - {series: 'verbs4j_monitor_probes_lost_total{host="healthy", device="mlx5_0", port="1", group="2"}', values: 0x40}
      - {series: 'verbs4j_monitor_probes_lost_total{host="paired", device="mlx5_0", port="1", group="0"}', values: 0+1x40}
      - {series: 'verbs4j_monitor_probes_total{host="sick", device="mlx5_0", port="1", group="0"}', values: 0+20x40}
      - {series: 'verbs4j_monitor_probes_total{host="sick", device="mlx5_0", port="1", group="1"}', values: 0+20x40}
      - {series: 'verbs4j_monitor_probes_total{host="sick", device="mlx5_0", port="1", group="2"}', values: 0x40}
      - {series: 'verbs4j_monitor_probes_total{host="healthy", device="mlx5_0", port="1", group="0"}', values: 0+20x40}
      - {series: 'verbs4j_monitor_probes_total{host="healthy", device="mlx5_0", port="1", group="1"}', values: 0+20x40}
      - {series: 'verbs4j_monitor_probes_total{host="healthy", device="mlx5_0", port="1", group="2"}', values: 0+20x40}
      - {series: 'verbs4j_monitor_probes_total{host="paired", device="mlx5_0", port="1", group="0"}', values: 0+60x40}
    alert_rule_test:
      - alertname: RdmaPortLosesProbes
        eval_time: 20m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", severity: critical}
            exp_annotations: {summary: "sick mlx5_0 port 1 loses probes to all of its peers. Check it, and its switch or security group."}
      - alertname: RdmaFabricLosesProbes
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "More than one probe in a thousand is lost. Run 'verbs4j fabric --quick'."}

  - name: A host that dies while it is probed
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_info{job="j", instance="b", host="b"}', values: 1x4 stale}
      - {series: 'up{job="j", instance="b"}', values: 1x4 0x35}
      - {series: 'verbs4j_monitor_probes_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0+60x40}
      - {series: 'verbs4j_monitor_probes_lost_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0x4 0+20x35}
      - {series: 'verbs4j_monitor_silent_peer_losses_total{host="a"}', values: 0x4 0+20x35}
    alert_rule_test:
      - alertname: RdmaFabricLosesProbes
        eval_time: 30m
        exp_alerts: []

  - name: Other losses while a host is gone
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_info{job="j", instance="b", host="b"}', values: 1x4 stale}
      - {series: 'up{job="j", instance="b"}', values: 1x4 0x35}
      - {series: 'verbs4j_monitor_probes_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0+60x40}
      - {series: 'verbs4j_monitor_probes_lost_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0x4 0+21x35}
      - {series: 'verbs4j_monitor_silent_peer_losses_total{host="a"}', values: 0x4 0+20x35}
    alert_rule_test:
      - alertname: RdmaFabricLosesProbes
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "More than one probe in a thousand is lost. Run 'verbs4j fabric --quick'."}

  - name: A dead link that also carries TCP, to a host that Prometheus still reaches
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_info{job="j", instance="b", host="b"}', values: 1x40}
      - {series: 'up{job="j", instance="b"}', values: 1x40}
      - {series: 'verbs4j_monitor_probes_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0+60x40}
      - {series: 'verbs4j_monitor_probes_lost_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0x4 0+20x35}
      - {series: 'verbs4j_monitor_silent_peer_losses_total{host="a"}', values: 0x4 0+20x35}
    alert_rule_test:
      - alertname: RdmaFabricLosesProbes
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "More than one probe in a thousand is lost. Run 'verbs4j fabric --quick'."}

  - name: Two dead ports, which cost the healthy ones probes in every group
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_probes_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_lost_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_total{host="a", device="mlx5_0", port="1", group="1"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_lost_total{host="a", device="mlx5_0", port="1", group="1"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_total{host="b", device="mlx5_0", port="1", group="0"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_lost_total{host="b", device="mlx5_0", port="1", group="0"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_total{host="b", device="mlx5_0", port="1", group="1"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_lost_total{host="b", device="mlx5_0", port="1", group="1"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_total{host="d", device="mlx5_0", port="1", group="0"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_lost_total{host="d", device="mlx5_0", port="1", group="0"}', values: 0+10x20}
      - {series: 'verbs4j_monitor_probes_total{host="d", device="mlx5_0", port="1", group="1"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_lost_total{host="d", device="mlx5_0", port="1", group="1"}', values: 0+10x20}
      - {series: 'verbs4j_monitor_probes_total{host="e", device="mlx5_0", port="1", group="0"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_lost_total{host="e", device="mlx5_0", port="1", group="0"}', values: 0+10x20}
      - {series: 'verbs4j_monitor_probes_total{host="e", device="mlx5_0", port="1", group="1"}', values: 0+20x20}
      - {series: 'verbs4j_monitor_probes_lost_total{host="e", device="mlx5_0", port="1", group="1"}', values: 0+10x20}
    alert_rule_test:
      - alertname: RdmaPortLosesProbes
        eval_time: 20m
        exp_alerts:
          - exp_labels: {host: a, device: mlx5_0, port: "1", severity: critical}
            exp_annotations: {summary: "a mlx5_0 port 1 loses probes to all of its peers. Check it, and its switch or security group."}
          - exp_labels: {host: b, device: mlx5_0, port: "1", severity: critical}
            exp_annotations: {summary: "b mlx5_0 port 1 loses probes to all of its peers. Check it, and its switch or security group."}

  - name: One lost probe
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_probes_lost_total{host="sick", device="mlx5_0", port="1", group="0"}', values: 0x4 1x35}
      - {series: 'verbs4j_monitor_probes_lost_total{host="sick", device="mlx5_0", port="1", group="1"}', values: 0x4 1x35}
      - {series: 'verbs4j_monitor_probes_lost_total{host="sick", device="mlx5_0", port="1", group="2"}', values: 0x4 1x35}
      - {series: 'verbs4j_monitor_probes_total{host="sick", device="mlx5_0", port="1", group="0"}', values: 0+20x40}
      - {series: 'verbs4j_monitor_probes_total{host="sick", device="mlx5_0", port="1", group="1"}', values: 0+20x40}
      - {series: 'verbs4j_monitor_probes_total{host="sick", device="mlx5_0", port="1", group="2"}', values: 0+20x40}
    alert_rule_test:
      - alertname: RdmaPortLosesProbes
        eval_time: 20m
        exp_alerts: []
      - alertname: RdmaFabricLosesProbes
        eval_time: 30m
        exp_alerts: []

  - name: A monitor that reaches nobody, and one that was given no peers
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_peers{host="sick"}', values: 0x30}
      - {series: 'verbs4j_monitor_peer_failures_total{host="sick"}', values: 0+20x30}
      - {series: 'verbs4j_monitor_peers{host="alone"}', values: 0x30}
      - {series: 'verbs4j_monitor_peer_failures_total{host="alone"}', values: 0x30}
    alert_rule_test:
      - alertname: RdmaMonitorProbesNothing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {host: sick, severity: warning}
            exp_annotations: {summary: "The monitor on sick sends no probes. Its log says why."}

  - name: A card that is gone after its pod was replaced
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_active{host="sick", device="mlx5_0", port="1", pod="old"}', values: 1x4 stale}
      - {series: 'verbs4j_monitor_info{host="sick", pod="new"}', values: _x6 1x20}
    alert_rule_test:
      - alertname: RdmaPortDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", severity: critical}
            exp_annotations: {summary: "sick mlx5_0 port 1 is down. Check its cable and switch port."}

  - name: A card that the monitor has forgotten, since it went on purpose
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_active{host="well", device="mlx5_0", port="1"}', values: 1x4 stale}
      - {series: 'verbs4j_monitor_info{host="well"}', values: 1x20}
      - {series: 'verbs4j_monitor_state_stored{host="well"}', values: 1x20}
    alert_rule_test:
      - alertname: RdmaPortDown
        eval_time: 15m
        exp_alerts: []

  - name: A driver that does not answer
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_device_stuck{host="sick", device="mlx5_0"}', values: 0x4 1x5}
      - {series: 'verbs4j_monitor_device_stuck{host="sick", device="mlx5_1"}', values: 0x10}
    alert_rule_test:
      - alertname: RdmaDriverStuck
        eval_time: 6m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, severity: critical}
            exp_annotations: {summary: "The driver of sick mlx5_0 does not answer. See the kernel's log."}

  - name: A host that dies, one that is removed, and one whose pod is replaced
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_info{host="dead", job="j", instance="a"}', values: 1x4 stale}
      - {series: 'up{job="j", instance="a"}', values: 1x4 0x300}
      - {series: 'verbs4j_monitor_info{host="removed", job="j", instance="b"}', values: 1x4 stale}
      - {series: 'up{job="j", instance="b"}', values: 1x4 stale}
      - {series: 'verbs4j_monitor_info{host="moved", job="j", instance="c"}', values: 1x4 stale}
      - {series: 'up{job="j", instance="c"}', values: 1x4 0x300}
      - {series: 'verbs4j_monitor_info{host="moved", job="j", instance="d"}', values: _x6 1x300}
      - {series: 'up{job="other", instance="e"}', values: 0x300}
    alert_rule_test:
      - alertname: RdmaHostGone
        eval_time: 15m
        exp_alerts:
          - exp_labels: {host: dead, severity: critical}
            exp_annotations: {summary: "The monitor on dead does not answer. The host is down, or has no RDMA device left."}
      - alertname: RdmaHostGone
        eval_time: 5h
        exp_alerts:
          - exp_labels: {host: dead, severity: critical}
            exp_annotations: {summary: "The monitor on dead does not answer. The host is down, or has no RDMA device left."}

  - name: A port that stays down, and one that stays slow, for days
    interval: 4m
    input_series:
      - {series: 'verbs4j_monitor_info{host="sick"}', values: 1x800}
      - {series: 'verbs4j_monitor_port_active{host="sick", device="mlx5_0", port="1"}', values: 1 0x800}
      - {series: 'verbs4j_monitor_port_best_rate_bytes_per_second{host="sick", device="mlx5_0", port="1"}', values: 50e9x800}
      - {series: 'verbs4j_monitor_port_active{host="slow", device="mlx5_0", port="1"}', values: 1x800}
      - {series: 'verbs4j_monitor_port_rate_bytes_per_second{host="slow", device="mlx5_0", port="1"}', values: 50e9 25e9x800}
      - {series: 'verbs4j_monitor_port_best_rate_bytes_per_second{host="slow", device="mlx5_0", port="1"}', values: 50e9x800}
    alert_rule_test:
      - alertname: RdmaPortDown
        eval_time: 2d
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", severity: critical}
            exp_annotations: {summary: "sick mlx5_0 port 1 is down. Check its cable and switch port."}
      - alertname: RdmaLinkSlower
        eval_time: 2d
        exp_alerts:
          - exp_labels: {host: slow, device: mlx5_0, port: "1", severity: warning}
            exp_annotations: {summary: "slow mlx5_0 port 1 runs below its earlier rate. Reseat its cable."}

  - name: Ports that have been down or slow since boot, a spare one, and another kind of machine
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_info{host="good", device="mlx5_0", port="1", machine="a", card="x"}', values: 1x30}
      - {series: 'verbs4j_monitor_port_active{host="good", device="mlx5_0", port="1"}', values: 1x30}
      - {series: 'verbs4j_monitor_port_rate_bytes_per_second{host="good", device="mlx5_0", port="1"}', values: 50e9x30}
      - {series: 'verbs4j_monitor_port_info{host="sick", device="mlx5_0", port="1", machine="a", card="x"}', values: 1x30}
      - {series: 'verbs4j_monitor_port_active{host="sick", device="mlx5_0", port="1"}', values: 0x30}
      - {series: 'verbs4j_monitor_port_rate_bytes_per_second{host="sick", device="mlx5_0", port="1"}', values: 1e9x30}
      - {series: 'verbs4j_monitor_port_info{host="slow", device="mlx5_0", port="1", machine="a", card="x"}', values: 1x30}
      - {series: 'verbs4j_monitor_port_active{host="slow", device="mlx5_0", port="1"}', values: 1x30}
      - {series: 'verbs4j_monitor_port_rate_bytes_per_second{host="slow", device="mlx5_0", port="1"}', values: 25e9x30}
      - {series: 'verbs4j_monitor_port_info{host="good", device="mlx5_1", port="1", machine="a", card="x"}', values: 1x30}
      - {series: 'verbs4j_monitor_port_active{host="good", device="mlx5_1", port="1"}', values: 0x30}
      - {series: 'verbs4j_monitor_port_rate_bytes_per_second{host="good", device="mlx5_1", port="1"}', values: 0x30}
      - {series: 'verbs4j_monitor_port_info{host="storage", device="mlx5_0", port="1", machine="b", card="x"}', values: 1x30}
      - {series: 'verbs4j_monitor_port_active{host="storage", device="mlx5_0", port="1"}', values: 1x30}
      - {series: 'verbs4j_monitor_port_rate_bytes_per_second{host="storage", device="mlx5_0", port="1"}', values: 12e9x30}
    alert_rule_test:
      - alertname: RdmaPortNeverUp
        eval_time: 20m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", machine: a, card: x, severity: warning}
            exp_annotations: {summary: "sick mlx5_0 port 1 has never had a link, but other hosts have it active. Check its cable and switch port."}
      - alertname: RdmaPortWorseThanFleet
        eval_time: 20m
        exp_alerts:
          - exp_labels: {host: slow, device: mlx5_0, port: "1", machine: a, card: x, severity: warning}
            exp_annotations: {summary: "slow mlx5_0 port 1 is slower than on other hosts. Reseat its cable."}

  - name: A link that keeps flapping
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_recent_downs{host="sick", device="mlx5_0", port="1"}', values: 0+1x10}
      - {series: 'verbs4j_monitor_port_active{host="sick", device="mlx5_0", port="1"}', values: 1x10}
    alert_rule_test:
      - alertname: RdmaLinkKeepsFlapping
        eval_time: 4m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", severity: critical}
            exp_annotations: {summary: "sick mlx5_0 port 1 went down 4 times in an hour. Replace its cable or transceiver."}
      - alertname: RdmaLinkFlapped
        eval_time: 4m
        exp_alerts: []

  - name: A check that failed and then passed on another host, and one that never ends
    interval: 4m
    input_series:
      - {series: 'verbs4j_monitor_check_exit_status{host="a", check="mended"}', values: 1x500}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="mended"}', values: 0x500}
      - {series: 'verbs4j_monitor_check_exit_status{host="b", check="mended"}', values: 0x500}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="b", check="mended"}', values: 600x400 90000x100}
      - {series: 'verbs4j_monitor_check_exit_status{host="a", check="stuck"}', values: 2x500}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="stuck"}', values: 0x500}
    alert_rule_test:
      - alertname: RdmaCheckFailed
        eval_time: 1h
        exp_alerts: []
      - alertname: RdmaCheckFailed
        eval_time: 3h
        exp_alerts:
          - exp_labels: {check: stuck, severity: warning}
            exp_annotations: {summary: "The check stuck has failed, or could not test everything. Its log says why."}
      - alertname: RdmaCheckStale
        eval_time: 29h
        exp_alerts: []
      - alertname: RdmaCheckStale
        eval_time: 31h
        exp_alerts:
          - exp_labels: {check: stuck, severity: warning}
            exp_annotations: {summary: "The check stuck has not started for 30 hours. Check its schedule."}

  - name: The host with the latest check is removed, and another has an old failure
    interval: 4m
    input_series:
      - {series: 'verbs4j_monitor_check_exit_status{host="a", check="nightly"}', values: 1x1100}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="nightly"}', values: -900000x1100}
      - {series: 'verbs4j_monitor_check_exit_status{host="b", check="nightly"}', values: 0x5 stale}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="b", check="nightly"}', values: 0x5 stale}
    alert_rule_test:
      - {alertname: RdmaCheckFailed, eval_time: 29h, exp_alerts: []}
      - {alertname: RdmaCheckStale, eval_time: 29h, exp_alerts: []}
      - alertname: RdmaCheckStale
        eval_time: 31h
        exp_alerts:
          - exp_labels: {check: nightly, severity: warning}
            exp_annotations: {summary: "The check nightly has not started for 30 hours. Check its schedule."}
      - {alertname: RdmaCheckFailed, eval_time: 73h, exp_alerts: []}

  - name: Passes from clocks that are a year ahead, of which one keeps running
    interval: 4m
    input_series:
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="nightly", scope="cluster"}', values: 31000000x470}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="prolog", scope="host"}', values: 31000000x470}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="running", scope="cluster"}', values: 31000000x360 31086400x110}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="b", check="running", scope="cluster"}', values: -86400x470}
    alert_rule_test:
      - {alertname: RdmaCheckStale, eval_time: 29h, exp_alerts: []}
      - alertname: RdmaCheckStale
        eval_time: 31h
        exp_alerts:
          - exp_labels: {check: nightly, severity: warning}
            exp_annotations: {summary: "The check nightly has not started for 30 hours. Check its schedule."}
          - exp_labels: {check: prolog, host: a, severity: warning}
            exp_annotations: {summary: "The check prolog on a has not started for 30 hours. Check its schedule."}

  - name: A new pod that crashes, one that cannot be scheduled, and a node that is removed
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_info{host="crashing", job="j", instance="crashing", pod="old"}', values: 1x4 stale}
      - {series: 'up{job="j", instance="crashing", pod="new"}', values: _x8 0x200}
      - {series: 'verbs4j_monitor_info{host="pending", job="j", instance="pending"}', values: 1x4 stale}
      - {series: 'verbs4j_monitor_info{host="removed", job="j", instance="removed"}', values: 1x4 stale}
      - {series: 'kube_node_info{node="pending"}', values: 1x200}
      - {series: 'kube_node_info{node="without-rdma"}', values: 1x200}
      - {series: 'kube_daemonset_status_number_unavailable{daemonset="verbs4j-rdma"}', values: 0x6 2x200}
    alert_rule_test:
      - alertname: RdmaHostGone
        eval_time: 3h
        exp_alerts:
          - exp_labels: {host: crashing, severity: critical}
            exp_annotations: {summary: "The monitor on crashing does not answer. The host is down, or has no RDMA device left."}
          - exp_labels: {host: pending, severity: critical}
            exp_annotations: {summary: "The monitor on pending does not answer. The host is down, or has no RDMA device left."}

  - name: A host's own failed check, beside another host's later pass
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_check_exit_status{host="a", check="doctor", scope="host"}', values: 1x30}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="doctor", scope="host"}', values: 0x30}
      - {series: 'verbs4j_monitor_check_exit_status{host="b", check="doctor", scope="host"}', values: 0x30}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="b", check="doctor", scope="host"}', values: 1x30}
    alert_rule_test:
      - alertname: RdmaCheckFailed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {check: doctor, host: a, severity: warning}
            exp_annotations: {summary: "The check doctor on a has failed, or could not test everything. Its log says why."}

  - name: A failed check whose host is removed, beside a pass from a clock that is far ahead
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_check_exit_status{host="a", check="nightly", scope="cluster"}', values: 1x5 stale}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="nightly", scope="cluster"}', values: 0x5 stale}
      - {series: 'verbs4j_monitor_check_exit_status{host="b", check="nightly", scope="cluster"}', values: 0x30}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="b", check="nightly", scope="cluster"}', values: 900000x30}
    alert_rule_test:
      - alertname: RdmaCheckFailed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {check: nightly, severity: warning}
            exp_annotations: {summary: "The check nightly has failed, or could not test everything. Its log says why."}

  - name: A failed check is deleted, and its host goes a little later
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_info{host="a"}', values: 1x20 stale}
      - {series: 'verbs4j_monitor_check_exit_status{host="a", check="old", scope="cluster"}', values: 1x9 stale}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="old", scope="cluster"}', values: -150000x9 stale}
    alert_rule_test:
      - alertname: RdmaCheckFailed
        eval_time: 9m
        exp_alerts:
          - exp_labels: {check: old, severity: warning}
            exp_annotations: {summary: "The check old has failed, or could not test everything. Its log says why."}
      - {alertname: RdmaCheckFailed, eval_time: 11m, exp_alerts: []}
      - {alertname: RdmaCheckStale, eval_time: 11m, exp_alerts: []}
      - {alertname: RdmaCheckFailed, eval_time: 30m, exp_alerts: []}
      - {alertname: RdmaCheckStale, eval_time: 30m, exp_alerts: []}

  - name: A failure outlasts the start of the next run, and an hourly check that never ends well fails
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_check_exit_status{host="a", check="rerun", scope="host"}', values: 1x9 2x9 0x130}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="rerun", scope="host"}', values: 0x9 600x140}
      - {series: 'verbs4j_monitor_check_exit_status{host="a", check="hourly", scope="cluster"}', values: 2x125 stale}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="hourly", scope="cluster"}', values: 0x59 3600x59 7200x5 stale}
    alert_rule_test:
      - alertname: RdmaCheckFailed
        eval_time: 15m
        exp_alerts:
          - exp_labels: {check: rerun, host: a, severity: warning}
            exp_annotations: {summary: "The check rerun on a has failed, or could not test everything. Its log says why."}
      - {alertname: RdmaCheckFailed, eval_time: 30m, exp_alerts: []}
      - alertname: RdmaCheckFailed
        eval_time: 140m
        exp_alerts:
          - exp_labels: {check: hourly, severity: warning}
            exp_annotations: {summary: "The check hourly has failed, or could not test everything. Its log says why."}

  - name: A host with a failed check is off for two hours, and comes back with a run that could not check
    interval: 1m
    input_series:
      - {series: 'up{job="j", instance="a"}', values: 1x9 0x119 1x20}
      - {series: 'verbs4j_monitor_info{job="j", instance="a", host="a"}', values: 1x9 stale _x119 1x20}
      - {series: 'verbs4j_monitor_check_exit_status{host="a", check="doctor", scope="host"}', values: 1x9 stale _x119 2x20}
      - {series: 'verbs4j_monitor_check_start_timestamp_seconds{host="a", check="doctor", scope="host"}', values: 0x9 stale _x119 7800x20}
    alert_rule_test:
      - {alertname: RdmaCheckFailed, eval_time: 100m, exp_alerts: []}
      - alertname: RdmaCheckFailed
        eval_time: 135m
        exp_alerts:
          - exp_labels: {check: doctor, host: a, severity: warning}
            exp_annotations: {summary: "The check doctor on a has failed, or could not test everything. Its log says why."}

  - name: Monitors that have never answered, and another program's target
    interval: 1m
    input_series:
      - {series: 'up{job="j", instance="a:18517"}', values: 0x30}
      - {series: 'up{job="j", instance="b", container="verbs4j"}', values: 0x30}
      - {series: 'up{job="j", instance="c:9100"}', values: 0x30}
      - {series: 'up{job="j", instance="d:18517"}', values: 1x4 0x25}
      - {series: 'verbs4j_monitor_info{job="j", instance="d:18517", host="d"}', values: 1x4 stale}
    alert_rule_test:
      - alertname: RdmaHostGone
        eval_time: 20m
        exp_alerts:
          - exp_labels: {host: "a:18517", severity: critical}
            exp_annotations: {summary: "The monitor on a:18517 does not answer. The host is down, or has no RDMA device left."}
          - exp_labels: {host: "b", severity: critical}
            exp_annotations: {summary: "The monitor on b does not answer. The host is down, or has no RDMA device left."}
          - exp_labels: {host: "d", severity: critical}
            exp_annotations: {summary: "The monitor on d does not answer. The host is down, or has no RDMA device left."}

  - name: A host whose peers have both died
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_info{job="j", instance="a:18517", host="a"}', values: 1x30}
      - {series: 'verbs4j_monitor_silent_peer_losses_total{host="a"}', values: 0+60x30}
      - {series: 'verbs4j_monitor_probes_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0+30x30}
      - {series: 'verbs4j_monitor_probes_lost_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0+30x30}
      - {series: 'verbs4j_monitor_probes_total{host="a", device="mlx5_0", port="1", group="1"}', values: 0+30x30}
      - {series: 'verbs4j_monitor_probes_lost_total{host="a", device="mlx5_0", port="1", group="1"}', values: 0+30x30}
      - {series: 'up{job="j", instance="b:18517"}', values: 0x30}
      - {series: 'up{job="j", instance="c:18517"}', values: 0x30}
    alert_rule_test:
      - alertname: RdmaPortLosesProbes
        eval_time: 20m
        exp_alerts: []

  - name: A host whose link is dead, while another host is gone
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_info{job="j", instance="a:18517", host="a"}', values: 1x30}
      - {series: 'verbs4j_monitor_silent_peer_losses_total{host="a"}', values: 0+60x30}
      - {series: 'verbs4j_monitor_probes_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0+30x30}
      - {series: 'verbs4j_monitor_probes_lost_total{host="a", device="mlx5_0", port="1", group="0"}', values: 0+30x30}
      - {series: 'verbs4j_monitor_probes_total{host="a", device="mlx5_0", port="1", group="1"}', values: 0+30x30}
      - {series: 'verbs4j_monitor_probes_lost_total{host="a", device="mlx5_0", port="1", group="1"}', values: 0+30x30}
      - {series: 'up{job="j", instance="b:18517"}', values: 0x30}
      - {series: 'verbs4j_monitor_info{job="j", instance="c:18517", host="c"}', values: 1x30}
    alert_rule_test:
      - alertname: RdmaPortLosesProbes
        eval_time: 20m
        exp_alerts:
          - exp_labels: {host: a, device: mlx5_0, port: "1", severity: critical}
            exp_annotations: {summary: "a mlx5_0 port 1 loses probes to all of its peers. Check it, and its switch or security group."}

  - name: One burst of errors that a healthy link may have
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_events_total{host="a", device="mlx5_0", port="1", counter="symbol_error"}', values: 0x10 35x20}
    alert_rule_test:
      - alertname: RdmaPhysicalErrors
        eval_time: 15m
        exp_alerts: []
