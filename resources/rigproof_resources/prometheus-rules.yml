# Alert rules for `rigproof watch --metrics`. List this file under rule_files in prometheus.yml.
#
# Rigproof judges each reading against the card's own limits and keeps blips out, so these rules
# pass its alerts on and set no thresholds. The rest say when it can no longer be heard.
groups:
  - name: rigproof
    rules:
      - alert: RigproofError
        expr: rigproof_alert{severity="error"} == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.title }}"
          description: "{{ $labels.id }}. For the figures and the fix, run rigproof watch there."

      - alert: RigproofWarning
        expr: rigproof_alert{severity="warning"} == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.title }}"
          description: "{{ $labels.id }}. For the figures and the fix, run rigproof watch there."

      # Unknown is not healthy: with no driver, or no permission, nothing can raise an alert.
      - alert: RigproofCannotReadGpus
        expr: rigproof_alert{severity="unknown", id=~"driver[.].*"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: {{ $labels.title }}"
          description: "Its GPUs are not being watched. For the fix, run rigproof check there."

      - alert: RigproofSampleStale
        expr: rigproof_sample_stale == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: Rigproof answers, but takes no samples"
          description: "Its GPUs are not being watched. See journalctl -u rigproof-watch there."

      # A job named rigproof is known to be ours. Any other is for a day after it last answered.
      - alert: RigproofDown
        expr: >-
          up{job="rigproof"} == 0
          or (up == 0 and on (job, instance) last_over_time(rigproof_info[1d]))
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: "The machine is down or cut off, or rigproof-watch has stopped there."
