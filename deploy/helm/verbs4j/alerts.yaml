# Alert rules for the metrics of 'verbs4j monitor'. Name this file under rule_files in Prometheus's configuration.
groups:
  - name: verbs4j-monitor
    rules:
      # Each target's host. It is kept for as long as Prometheus still has the target, so a node that was removed on purpose raises nothing.
      # A pod whose node has lost its devices cannot start, and is no target. So kube-state-metrics may keep a host too, while its node exists.
      - record: verbs4j:target_host
        expr: |
          max by (job, instance, host) (verbs4j_monitor_info)
          or on (host) (last_over_time(verbs4j:target_host[1h]) and on (job, instance) up == 0)
          or on (host) (last_over_time(verbs4j:target_host[1h])
            and on (host) label_replace(kube_node_info, "host", "$1", "node", "(.*)")
            and on () kube_daemonset_status_number_unavailable{daemonset=~"verbs4j.*"} > 0)

      # The hosts whose monitors do not answer. A target that has never answered counts if it has the default port or the chart's container,
      # and its instance then serves as the host's name.
      - record: verbs4j:host_gone
        expr: |
          max by (host) (verbs4j:target_host or label_replace(
            (up{instance=~".*:18517"} == 0 or up{container="verbs4j"} == 0) unless on (job, instance) verbs4j:target_host,
            "host", "$1", "instance", "(.*)"))
          unless on (host) verbs4j_monitor_info

      # Each port's rate, which is 0 while it is down, with the labels by which it is compared with other hosts.
      - record: verbs4j:port_rate
        expr: |
          max by (host, device, port, machine, card) (
            verbs4j_monitor_port_info * on (job, instance, host, device, port) group_left ()
            max by (job, instance, host, device, port) (verbs4j_monitor_port_rate_bytes_per_second * verbs4j_monitor_port_active))

      # When each host's checks of the cluster started. A check outlasts its host until it is three days old, and for as long as another host still has an older result.
      # One that was deleted is recorded once as -Inf, so that it does not come back if the host goes too.
      # A check from a clock that is far ahead is left out, since it would hide all later ones.
      - record: verbs4j:stored_check_start
        expr: |
          max by (check, host) (verbs4j_monitor_check_start_timestamp_seconds{scope!="host"} < time() + 3600)
          or ((last_over_time(verbs4j:stored_check_start[1h]) > time() - 72 * 3600
              or last_over_time(verbs4j:stored_check_start[1h])
                > on (check) group_left min by (check) (verbs4j_monitor_check_start_timestamp_seconds{scope!="host"}))
            unless on (host) verbs4j_monitor_info)
          or (last_over_time(verbs4j:stored_check_start[1h]) > -Inf) - Inf

      # The same, for those that have passed.
      - record: verbs4j:passed_check_start
        expr: |
          verbs4j:stored_check_start and on (check, host) (verbs4j_monitor_check_exit_status == 0
            or (last_over_time(verbs4j:passed_check_start[1h]) == verbs4j:stored_check_start
              unless on (check, host) verbs4j_monitor_check_exit_status))

      # A check of the cluster may end on any host, so this picks the latest of each name.
      - record: verbs4j:check_start
        expr: max by (check) (verbs4j:stored_check_start > -Inf)

      # The latest run of each check. A host's own check keeps the label host.
      - record: verbs4j:latest_check_start
        expr: verbs4j:check_start or max by (check, host) (verbs4j_monitor_check_start_timestamp_seconds{scope="host"})

      # This number changes whenever a check starts, whatever its host's clock says.
      - record: verbs4j:check_starts
        expr: |
          sum by (check) (max by (check, host) (verbs4j_monitor_check_start_timestamp_seconds{scope!="host"}))
          or max by (check, host) (verbs4j_monitor_check_start_timestamp_seconds{scope="host"})

      # From when each check counts as failed. Only a pass clears that, so it outlasts the start of the next run.
      # A run that is still going has the status 2, like one that could not check, and gets two hours.
      # A host's own check is remembered while that host is gone, but raises no alert then.
      - record: verbs4j:check_fails_at
        expr: |
          max by (check) (verbs4j:passed_check_start >= on (check) group_left verbs4j:check_start) + Inf
          or max by (check, host) (verbs4j_monitor_check_exit_status{scope="host"} == 0) + Inf
          or max by (check) ((verbs4j_monitor_check_start_timestamp_seconds{scope!="host"} and verbs4j_monitor_check_exit_status == 1)
            >= on (check) group_left verbs4j:check_start) * 0
          or max by (check, host) (verbs4j_monitor_check_exit_status{scope="host"} == 1) * 0
          or (last_over_time(verbs4j:check_fails_at[1h]) < verbs4j:latest_check_start + 2 * 3600)
          or verbs4j:latest_check_start + 2 * 3600
          or (last_over_time(verbs4j:check_fails_at[1h]) and on (host) verbs4j:host_gone)

      # The share of its probes that each port loses in its best group.
      - record: verbs4j:port_loss
        expr: min without (group) (increase(verbs4j_monitor_probes_lost_total[5m]) / (increase(verbs4j_monitor_probes_total[5m]) > 0))

      # Several sick ports, such as those under one switch, cost their healthy peers probes in every group. Such a peer loses clearly less
      # than the two worst ports, and not much more than the average. A port is compared with those of its name, and with all.
      - record: verbs4j:port_loss_from_peers
        expr: |
          (verbs4j:port_loss < on (device, port) group_left 0.75 * min by (device, port) (topk by (device, port) (2, verbs4j:port_loss))
            and verbs4j:port_loss < on (device, port) group_left 2 * avg by (device, port) (verbs4j:port_loss))
          or (verbs4j:port_loss < on () group_left 0.75 * min(topk(2, max by (host) (verbs4j:port_loss)))
            and verbs4j:port_loss < on () group_left 2 * avg(verbs4j:port_loss))

      - alert: RdmaHostGone
        expr: verbs4j:host_gone
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The monitor on {{ $labels.host }} does not answer. The host is down, or has no RDMA device left."

      # This also covers a card that is gone. The second line is for a link that came and went unseen, and the third for a monitor that has nowhere to remember its ports.
      # The rules match by host, since a new pod has other labels than the one before it.
      - alert: RdmaPortDown
        expr: |
          ((max by (host, device, port) (verbs4j_monitor_port_best_rate_bytes_per_second) > 0
            or max by (host, device, port) (verbs4j_monitor_port_recent_downs) > 0
            or (max by (host, device, port) (max_over_time(verbs4j_monitor_port_active[1d])) == 1
              unless on (host) verbs4j_monitor_state_stored == 1))
            unless on (host, device, port) verbs4j_monitor_port_active == 1)
          and on (host) verbs4j_monitor_info
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} is down. Check its cable and switch port."

      # A port that is down on every host is unused.
      - alert: RdmaPortNeverUp
        expr: |
          (verbs4j:port_rate == 0 and on (device, port, machine, card) verbs4j:port_rate > 0)
          unless on (host, device, port) verbs4j_monitor_port_best_rate_bytes_per_second > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} has never had a link, but other hosts have it active. Check its cable and switch port."

      - alert: RdmaPortWorseThanFleet
        expr: |
          (verbs4j:port_rate > 0) < on (device, port, machine, card) group_left max by (device, port, machine, card) (verbs4j:port_rate)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} is slower than on other hosts. Reseat its cable."

      - alert: RdmaLinkFlapped
        expr: (verbs4j_monitor_port_recent_downs > 0 < 3) and verbs4j_monitor_port_active == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} went down and came back. Check its cable and transceiver."

      - alert: RdmaLinkKeepsFlapping
        expr: verbs4j_monitor_port_recent_downs >= 3
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} went down {{ $value }} times in an hour. Replace its cable or transceiver."

      - alert: RdmaLinkSlower
        expr: |
          max by (host, device, port) (verbs4j_monitor_port_rate_bytes_per_second > 0 and verbs4j_monitor_port_active == 1)
          < (max by (host, device, port) (verbs4j_monitor_port_best_rate_bytes_per_second > 0)
            or (max by (host, device, port) (max_over_time(verbs4j_monitor_port_rate_bytes_per_second[1d]))
              unless on (host) verbs4j_monitor_state_stored == 1))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} runs below its earlier rate. Reseat its cable."

      # NVIDIA accepts 120 errors an hour on a healthy link, but no retraining.
      - alert: RdmaPhysicalErrors
        expr: |
          increase(verbs4j_monitor_port_events_total{counter=~"symbol_error|port_rcv_errors|.*crc.*|rx_symbol_err_phy|rx_fcs_err_frames"}[1h]) > 120
          or increase(verbs4j_monitor_port_events_total{counter=~"link_error_recovery|local_link_integrity_errors"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} counts {{ $labels.counter }}. Reseat or replace its cable or transceiver."

      - alert: RdmaDeviceFailed
        expr: verbs4j_monitor_port_recent_failures > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} failed or was reset. See the monitor's log and the kernel's."

      # The second line is for a failure from a clock that is far ahead.
      - alert: RdmaCheckFailed
        expr: |
          (verbs4j:check_fails_at < time() unless on (host) verbs4j:host_gone)
          or max by (check) (verbs4j_monitor_check_exit_status{scope!="host"} == 1 and verbs4j_monitor_check_start_timestamp_seconds >= time() + 3600)
        labels: {severity: warning}
        annotations:
          summary: "The check {{ $labels.check }}{{ with $labels.host }} on {{ . }}{{ end }} has failed, or could not test everything. Its log says why."

      # Where a result comes from a clock that is far ahead, only Prometheus's own clock can tell.
      - alert: RdmaCheckStale
        expr: |
          (time() - verbs4j:latest_check_start > 30 * 3600
            unless max by (check) (verbs4j_monitor_check_start_timestamp_seconds{scope!="host"} >= time() + 3600))
          or verbs4j:check_starts == last_over_time(verbs4j:check_starts[1h] offset 30h)
        labels: {severity: warning}
        annotations:
          summary: "The check {{ $labels.check }}{{ with $labels.host }} on {{ . }}{{ end }} has not started for 30 hours. Check its schedule."

      # A sick peer is in only one group, so a port is blamed only if it loses probes to every group that it probes, and to at least two.
      # A host whose peers have all died sees the same, so one with silent peers is not blamed while half of the hosts are gone.
      - alert: RdmaPortLosesProbes
        expr: |
          (verbs4j:port_loss > 0 and count without (group) (increase(verbs4j_monitor_probes_total[5m]) > 0) > 1)
          unless verbs4j:port_loss_from_peers
          unless on (host) (increase(verbs4j_monitor_silent_peer_losses_total[5m]) > 0
            and on () count(verbs4j:host_gone) >= count(verbs4j_monitor_info))
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} port {{ $labels.port }} loses probes to all of its peers. Check it, and its switch or security group."

      # This blames no host. The monitors' logs name both ends of each path that lost probes.
      # A dead host answers neither probes nor TCP, so such losses are left out while a host is gone.
      - alert: RdmaFabricLosesProbes
        expr: |
          (sum(rate(verbs4j_monitor_probes_lost_total[15m]))
            - ((sum(rate(verbs4j_monitor_silent_peer_losses_total[15m])) and on () last_over_time(verbs4j:host_gone[20m])) or vector(0)))
          / sum(rate(verbs4j_monitor_probes_total[15m])) > 0.001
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
