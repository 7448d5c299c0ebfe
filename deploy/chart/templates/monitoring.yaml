{{- $metadata := dict "name" (include "outrigger.release" .) "namespace" .Release.Namespace "labels" (merge (include "outrigger.releaseLabels" . | fromYaml) .Values.monitoring.labels) }}
{{- if .Values.monitoring.prometheusOperator }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "outrigger.releaseLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
    {{- range until (eq .Values.layout "sidecar" | ternary (len .Values.providers) 1) }}
    - port: metrics-{{ . }}
    {{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
{{- $_ := set $metadata.labels "grafana_dashboard" "1" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- toYaml $metadata | nindent 2 }}
data:
  outrigger.json: |
    {{- .Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
