# Alert rules for accelward's metrics.
#
# Times are compared with the host's own clock where node_exporter gives it, since a host with no
# network time can be far from Prometheus's.
groups:
  - name: accelward-cards
    rules:
      - alert: AccelwardCardLost
        expr: accelward_card_state{state="lost"} == 1
        labels: {severity: critical}
        annotations:
          summary: "Card {{ $labels.device }} on {{ $labels.instance }} has dropped out"
          description: "Its jobs cannot go on. On the host: accelwardctl explain"

      - alert: AccelwardCardFailed
        expr: accelward_card_state{state="failed"} == 1
        labels: {severity: critical}
        annotations:
          summary: "Card {{ $labels.device }} on {{ $labels.instance }} has failed"
          description: "It is out of service until it is reset or cleared. On the host: accelwardctl explain"

      - alert: AccelwardChipLost
        expr: >-
          accelward_chip_lost == 1
          unless ignoring (chip, state) accelward_card_state{state=~"failed|lost"} == 1
        labels: {severity: critical}
        annotations:
          summary: "Chip {{ $labels.chip }} of card {{ $labels.device }} on {{ $labels.instance }} is dead"
          description: "The card's other chip runs on. On the host: accelwardctl explain"

      - alert: AccelwardCardMissing
        expr: accelward_cards_missing > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is missing {{ $value }} card(s)"
          description: "A warm reboot often leaves a lost card dead. On the host: accelwardctl status"

      - alert: AccelwardCardFenced
        expr: >-
          accelward_card_fenced == 1
          unless ignoring (state) accelward_card_state{state=~"failed|lost"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Card {{ $labels.device }} on {{ $labels.instance }} is fenced"
          description: "It runs no jobs. On the host: accelwardctl status"

      - alert: AccelwardCardDegraded
        expr: accelward_card_state{state="degraded"} == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Card {{ $labels.device }} on {{ $labels.instance }} is degraded"
          description: "Its jobs run on. On the host: accelwardctl status"

      - alert: AccelwardCardAway
        expr: >-
          max without (state) (accelward_card_state{state=~"recovering|gone"}) == 1
          unless ignoring (device) accelward_maintenance == 1
          unless accelward_card_maintenance == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Card {{ $labels.device }} on {{ $labels.instance }} has not come back"
          description: "It was removed or reset in good order. On the host: accelwardctl status"

      - alert: AccelwardCpuStuck
        expr: accelward_cpus_stuck > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} CPU(s) of {{ $labels.instance }} are stuck"
          description: "Logins and jobs may hang. On the host: accelwardctl explain"

  # Each of these fires for 15 minutes after an alert on the host.
  - name: accelward-incidents
    rules:
      - alert: AccelwardHostCrashed
        expr: >-
          accelward_last_alert_timestamp_seconds{kind=~"unclean_boot|host_panic"} + 900
          > ignoring (kind) group_left () (node_time_seconds or timestamp(accelward_up))
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} went down without a shutdown ({{ $labels.kind }})"
          description: "On the host: accelwardctl postmortem"

      - alert: AccelwardHostTrouble
        expr: >-
          accelward_last_alert_timestamp_seconds{kind=~"host_lockup|host_oom|daemon_crash"} + 900
          > ignoring (kind) group_left () (node_time_seconds or timestamp(accelward_up))
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} reported {{ $labels.kind }}"
          description: "On the host: accelwardctl incidents"

      - alert: AccelwardJobFault
        expr: >-
          accelward_last_alert_timestamp_seconds{kind=~"vm_fault|device_hang|device_error"} + 900
          > ignoring (kind) group_left () (node_time_seconds or timestamp(accelward_up))
        labels: {severity: warning}
        annotations:
          summary: "Work on a card of {{ $labels.instance }} failed ({{ $labels.kind }})"
          description: "The incident names the job. On the host: accelwardctl incidents"

      - alert: AccelwardDeviceMemory
        expr: >-
          accelward_last_alert_timestamp_seconds{kind=~"device_oom|memory_growth|memory_leak"} + 900
          > ignoring (kind) group_left () (node_time_seconds or timestamp(accelward_up))
        labels: {severity: warning}
        annotations:
          summary: "Device memory on {{ $labels.instance }} is out, filling or leaked ({{ $labels.kind }})"
          description: "The incident names who holds it. On the host: accelwardctl incidents"

  - name: accelward-itself
    rules:
      - alert: AccelwardDrill
        expr: >-
          accelward_last_alert_timestamp_seconds{kind="drill"} + 300
          > ignoring (kind) group_left () (node_time_seconds or timestamp(accelward_up))
        labels: {severity: warning}
        annotations:
          summary: "DRILL on {{ $labels.instance }}: nothing is wrong"
          description: "An operator ran accelwardctl drill, to see this alert arrive."

      - alert: AccelwardDown
        expr: >-
          accelward_up
          unless accelward_expiry_timestamp_seconds > (node_time_seconds or timestamp(accelward_up))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "accelward is not watching {{ $labels.instance }}"
          description: "It is stopped, or its metrics have expired. On the host: systemctl status accelward"

      - alert: AccelwardMetricsMissing
        expr: max_over_time(accelward_up[1d]) unless accelward_up
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} no longer gives accelward's metrics"
          description: "The host or its node_exporter is down, or the metrics file is gone."

      - alert: AccelwardNoCards
        expr: accelward_cards == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "accelward finds no card on {{ $labels.instance }}"
          description: "On the host: sudo accelwardctl doctor"

      - alert: AccelwardCoverageLost
        expr: accelward_coverage_lost > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "accelward has lost coverage on {{ $labels.instance }} ({{ $labels.area }})"
          description: "A fault could go unseen or uncontained. On the host: accelwardctl status"

      - alert: AccelwardAlertsHeldUp
        expr: accelward_coverage{area=~"alerts|hooks|history"} < 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Alerts of {{ $labels.instance }} are waiting ({{ $labels.area }})"
          description: "The journal, a hook or the disk does not take them. On the host: accelwardctl status"

      - alert: AccelwardReaderStuck
        expr: accelward_readers_stuck > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A vendor's driver on {{ $labels.instance }} does not answer"
          description: "Readings are missing, and a card may be hung. On the host: accelwardctl status"
