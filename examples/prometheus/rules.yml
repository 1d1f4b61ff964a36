groups:
  - name: driftgate
    rules:
      - alert: DriftgateModelIsHurt
        expr: driftgate_monitor_standing_alarm == 1
        for: 0m
        annotations:
          summary: "The standing alarm of {{ $labels.monitor }} is raised."
      - alert: DriftgateMonitorIsBlind
        expr: driftgate_monitor_blind == 1
        for: 15m
        annotations:
          summary: "{{ $labels.monitor }} can't tell whether its model is hurt. Its page says why."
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
