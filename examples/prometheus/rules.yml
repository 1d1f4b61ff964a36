groups:
  - name: driftgate
    rules:
      - alert: DriftgateModelIsHurt
        expr: driftgate_monitor_standing_alarm == 1
        for: 0m
        annotations:
          summary: "The standing alarm of {{ $labels.monitor }} is raised."
      - alert: DriftgateFeedIsBroken
        expr: driftgate_monitor_feed_broken == 1
        for: 0m
        annotations:
          summary: "The latest period of {{ $labels.monitor }} looks broken."
      - alert: DriftgateLogHasStopped
        expr: driftgate_monitor_periods_behind > 1
        for: 1h
        annotations:
          summary: "{{ $labels.monitor }} has no rows for the last {{ $value }} periods."
      - alert: DriftgateMonitorHasNoHistory
        expr: driftgate_monitor_has_history == 0
        for: 1h
        annotations:
          summary: "{{ $labels.monitor }} has no history that can be read."
      - alert: DriftgateYearIsBlocked
        expr: driftgate_year_status{status="blocked"} == 1
        for: 0m
        annotations:
          summary: "{{ $labels.year }} is blocked, and has no queue."
      - alert: DriftgateInputsAreUnreadable
        expr: driftgate_inputs_readable == 0
        for: 15m
        annotations:
          summary: "The settings or inputs of {{ $labels.part }} can't be read."
      - alert: DriftgateDeskIsDown
        expr: up{job="driftgate"} == 0
        for: 15m
        annotations:
          summary: "The desk does not answer, so no other rule can ring."
