# Alert rules for the metrics of 'verbs4j monitor'. Name this file under rule_files in Prometheus's configuration.
groups:
  - name: verbs4j-monitor
    rules:
      # This also covers a card that is gone. A port that has not been active within a day is taken to be unused.
      # The rules match by host, since a new pod has other labels than the one before it.
      - alert: RdmaPortDown
        expr: |
          (max by (host, device, port) (max_over_time(verbs4j_monitor_port_active[1d])) == 1
            unless on (host, device, port) verbs4j_monitor_port_active == 1)
          and on (host) verbs4j_monitor_info
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} is down. Check its cable and switch port."

      - alert: RdmaLinkFlapped
        expr: increase(verbs4j_monitor_port_downs_total[15m]) > 0 and verbs4j_monitor_port_active == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} went down and came back. Check its cable and transceiver."

      - alert: RdmaLinkSlower
        expr: |
          (verbs4j_monitor_port_rate_bytes_per_second > 0)
          < on (host, device, port) group_left max by (host, device, port) (max_over_time(verbs4j_monitor_port_rate_bytes_per_second[1d]))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} runs below its earlier rate. Reseat its cable."

      - alert: RdmaPhysicalErrors
        expr: increase(verbs4j_monitor_port_events_total{counter=~"symbol_error|link_error_recovery|port_rcv_errors|local_link_integrity_errors|.*icrc.*"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} counts {{ $labels.counter }}. Reseat or replace its cable or transceiver."

      - alert: RdmaDeviceFailed
        expr: increase(verbs4j_monitor_port_failures_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} failed or was reset. See the monitor's log and the kernel's."

      # A sick peer is in only one group, so a port is blamed only if it loses probes to every group that it probes, and to at least two.
      - alert: RdmaPortLosesProbes
        expr: |
          min without (group) (increase(verbs4j_monitor_probes_lost_total[5m]) and increase(verbs4j_monitor_probes_total[5m]) > 0) > 0
          and count without (group) (increase(verbs4j_monitor_probes_total[5m]) > 0) > 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} loses probes to all of its peers. Check it, and its switch."

      # This blames no host. The monitors' logs name both ends of each path that lost probes.
      - alert: RdmaFabricLosesProbes
        expr: sum(rate(verbs4j_monitor_probes_lost_total[15m])) / sum(rate(verbs4j_monitor_probes_total[15m])) > 0.001
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "More than one probe in a thousand is lost. Run 'verbs4j fabric --quick'."

      - alert: RdmaDriverStuck
        expr: verbs4j_monitor_device_stuck == 1
        labels: {severity: critical}
        annotations:
          summary: "The driver of {{ $labels.host }} {{ $labels.device }} does not answer. See the kernel's log."

      # A monitor that was given no peers is left alone.
      - alert: RdmaMonitorProbesNothing
        expr: |
          max by (host) (verbs4j_monitor_peers + increase(verbs4j_monitor_peer_failures_total[10m])) > 0
          unless on (host) increase(verbs4j_monitor_probes_total[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The monitor on {{ $labels.host }} sends no probes. Its log says why."
