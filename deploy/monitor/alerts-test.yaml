# Run it with 'promtool test rules alerts-test.yaml'. Each series has one value a minute.
rule_files: [alerts.yaml]
tests:
  - name: A port that goes down, and one that was never used
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_active{host="sick", device="mlx5_0", port="1"}', values: 1x4 0x20}
      - {series: 'verbs4j_monitor_port_downs_total{host="sick", device="mlx5_0", port="1"}', values: 0x4 1x20}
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
      - {series: 'verbs4j_monitor_port_downs_total{host="sick", device="mlx5_0", port="1"}', values: 0x4 1x35}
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
    alert_rule_test:
      - alertname: RdmaLinkSlower
        eval_time: 10m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", severity: warning}
            exp_annotations: {summary: "sick mlx5_0 port 1 runs below its earlier rate. Reseat its cable."}

  - name: New errors, old errors and congestion
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_events_total{host="sick", device="mlx5_0", port="1", counter="symbol_error"}', values: 0+5x20}
      - {series: 'verbs4j_monitor_port_events_total{host="old", device="mlx5_0", port="1", counter="symbol_error"}', values: 70x20}
      - {series: 'verbs4j_monitor_port_events_total{host="busy", device="mlx5_0", port="1", counter="np_cnp_sent"}', values: 0+900x20}
    alert_rule_test:
      - alertname: RdmaPhysicalErrors
        eval_time: 10m
        exp_alerts:
          - exp_labels: {host: sick, device: mlx5_0, port: "1", counter: symbol_error, severity: warning}
            exp_annotations: {summary: "sick mlx5_0 port 1 counts symbol_error. Reseat or replace its cable or transceiver."}

  - name: A reset
    interval: 1m
    input_series:
      - {series: 'verbs4j_monitor_port_failures_total{host="sick", device="mlx5_0", port="1"}', values: 0x4 1x20}
      - {series: 'verbs4j_monitor_port_failures_total{host="healthy", device="mlx5_0", port="1"}', values: 0x25}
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
            exp_annotations: {summary: "sick mlx5_0 port 1 loses probes to all of its peers. Check it, and its switch."}
      - alertname: RdmaFabricLosesProbes
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "More than one probe in a thousand is lost. Run 'verbs4j fabric --quick'."}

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
