{{- /*
Config is kept in Secrets: user data may hold a join token, and a provider that
keeps records may write any ConfigMap here, which must not steer its neighbours.
*/ -}}
{{- $standalone := eq .Values.layout "standalone" }}
{{- range $name, $provider := .Values.providers }}
{{- $config := deepCopy $provider.config }}
{{- $_ := set $config "leaseNamespace" $.Release.Namespace }}
{{- if $standalone }}
{{- $tls := dict "cert" "/etc/outrigger/tls/tls.crt" "key" "/etc/outrigger/tls/tls.key" "ca" "/etc/outrigger/tls/ca.crt" }}
{{- $_ := set $tls "writers" (prepend $.Values.tls.writers (include "outrigger.autoscalerName" $) | uniq) }}
{{- with $.Values.tls.readers }}{{ $_ := set $tls "readers" . }}{{ end }}
{{- $_ := set $config "tls" $tls }}
{{- end }}
---
apiVersion: v1
kind: Secret
{{ include "outrigger.metadata" (dict "root" $ "name" $name) }}
stringData:
  outrigger.yaml: |
    {{- toYaml $config | nindent 4 }}
  kubeconfig: |
    # This names no cluster, so the pod's service account is used. Given any kubeconfig, the
    # server refuses to start without its Leases, and so two instances never write at once.
    apiVersion: v1
    kind: Config
{{- end }}

{{- if ne .Values.autoscaler.kind "none" }}
---
apiVersion: v1
kind: Secret
{{ include "outrigger.metadata" (dict "root" . "name" "autoscaler") }}
stringData:
  {{- range $name, $_ := .Values.providers }}
  {{- $part := dict "root" $ "name" $name }}
  provider-{{ $name }}.yaml: |
    address: {{ ternary (include "outrigger.host" $part) "127.0.0.1" $standalone }}:{{ include "outrigger.port" $part }}
    {{- if $standalone }}
    cert: /etc/outrigger/tls/tls.crt
    key: /etc/outrigger/tls/tls.key
    cacert: /etc/outrigger/tls/ca.crt
    {{- end }}
  {{- end }}
  {{- with .Values.autoscaler.objects }}
  objects.yaml: |
    {{- dict "apiVersion" "v1" "kind" "List" "items" . | toYaml | nindent 4 }}
  {{- end }}
{{- with .Values.autoscaler.priorities }}
---
apiVersion: v1
kind: ConfigMap
{{ include "outrigger.metadata" (dict "root" $ "name" "autoscaler" "objectName" "cluster-autoscaler-priority-expander" "namespace" $.Values.autoscaler.namespace) }}
data:
  priorities: |
    {{- /* toYaml would quote the keys, which must be numbers. */}}
    {{- range $priority, $patterns := . }}
    {{ $priority }}: {{ toJson $patterns }}
    {{- end }}
{{- end }}
{{- end }}
