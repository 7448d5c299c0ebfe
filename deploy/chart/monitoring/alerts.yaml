# Replicas report the same groups, so each rule folds them into one series.
groups:
  - name: outrigger
    rules:
      - alert: OutriggerAbsent
        expr: absent(outrigger_backend_up)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No Outrigger provider is being scraped.
      - alert: OutriggerInstanceDown
        expr: up{job=~".*outrigger.*"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.job }} does not answer."
      - alert: OutriggerBackendDown
        expr: min by (namespace, job, backend) (outrigger_backend_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Back end {{ $labels.backend }} cannot be read. `outrigger check` says why."
      - alert: OutriggerConfigRefused
        expr: min by (namespace, job) (outrigger_config_ok) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The last edit of a provider's config was refused, and the provider would not start with it. Its log says why.
      - alert: OutriggerGroupFrozen
        expr: max by (namespace, job, backend, group) (outrigger_group_frozen unless outrigger_group_paused == 1) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Group {{ $labels.group }} can neither grow nor shrink. `outrigger status` says why."
      - alert: OutriggerProvisioningFails
        expr: max by (namespace, job, backend, group) (increase(outrigger_provisioning_failures_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Machines of group {{ $labels.group }} have failed to come up. `outrigger status` says why."
      - alert: OutriggerGroupStuck
        expr: |
          max by (namespace, job, backend, group, state) (
            outrigger_group_machines{state=~"creating|deleting"} > 0
            and ignoring (state) changes(outrigger_group_target_size[15m]) == 0
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Group {{ $labels.group }} still has machines {{ $labels.state }}, though its target has long been steady."
      - alert: OutriggerWritesFail
        expr: sum by (namespace, job, backend, operation) (increase(outrigger_backend_operation_duration_seconds_count{operation=~"resize|remove|settle", result="error"}[15m])) > 2
        labels: {severity: warning}
        annotations:
          summary: "Back end {{ $labels.backend }} keeps failing to {{ $labels.operation }}."
      - alert: OutriggerGroupAtMaximum
        expr: |
          max by (namespace, job, backend, group) (
            outrigger_group_target_size >= outrigger_group_max_size > outrigger_group_min_size
          )
          and on () max(cluster_autoscaler_unschedulable_pods_count{type="unschedulable"}) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "Group {{ $labels.group }} is at its maximum while pods are pending."
      - alert: OutriggerAutoscalerStalled
        expr: time() - max by (namespace, job) (cluster_autoscaler_last_activity{activity="main"}) > 600
        labels: {severity: critical}
        annotations:
          summary: The autoscaler has run no loop for ten minutes.
      - alert: OutriggerClusterUnhealthy
        expr: max by (namespace, job) (cluster_autoscaler_cluster_safe_to_autoscale) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: So many Nodes are unready that the autoscaler holds back.
