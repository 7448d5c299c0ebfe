{{- range $name := include "outrigger.workloads" . | fromJsonArray }}
{{- $part := dict "root" $ "name" $name }}
{{- $values := include "outrigger.values" $part | fromJson }}
{{- $providers := include "outrigger.providersIn" $part | fromJsonArray }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "outrigger.metadata" $part }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels:
      {{- include "outrigger.labels" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "outrigger.labels" $part | fromYaml) $.Values.pod.labels | toYaml | nindent 8 }}
      annotations:
        {{- /* A drain that evicts the autoscaler or its provider cannot be finished. */}}
        {{- merge (dict) $.Values.pod.annotations (dict "cluster-autoscaler.kubernetes.io/safe-to-evict" "false") | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "outrigger.name" $part }}
      {{- range $key, $value := omit $.Values.pod "labels" "annotations" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with $.Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "outrigger.labels" $part | nindent 14 }}
      {{- if $providers }}
      {{- /* As init containers, sidecars start before the autoscaler and stop after it. */}}
      {{ ternary "initContainers" "containers" (eq $name "autoscaler") }}:
        {{- range $providers }}
        - {{ include "outrigger.providerContainer" (dict "root" $ "name" .) | indent 10 | trim }}
        {{- end }}
      {{- end }}
      {{- if eq $name "autoscaler" }}
      containers:
        - {{ include "outrigger.autoscalerContainer" $part | indent 10 | trim }}
      {{- end }}
      {{- $secrets := list }}
      {{- range append $providers $name }}
      {{- range include "outrigger.mounts" (dict "root" $ "name" .) | fromJsonArray }}{{ $secrets = append $secrets .secret }}{{ end }}
      {{- end }}
      volumes:
        {{- range uniq $secrets }}
        - name: {{ include "outrigger.volumeName" . }}
          secret: {secretName: {{ quote . }}}
        {{- end }}
{{- if gt (int $values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "outrigger.metadata" $part }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "outrigger.labels" $part | nindent 6 }}
{{- end }}
{{- end }}
