{{/* Most templates take a part: a dict of root (the chart's context) and name (a provider's, or "autoscaler"). */}}

{{- define "outrigger.release" -}}
{{ .Release.Name }}{{ if not (contains "outrigger" .Release.Name) }}-outrigger{{ end }}
{{- end }}

{{- define "outrigger.name" -}}
{{ include "outrigger.release" .root }}-{{ .name }}
{{- end }}

{{- define "outrigger.autoscalerName" -}}
{{ include "outrigger.name" (dict "root" . "name" "autoscaler") }}
{{- end }}

{{- define "outrigger.host" -}}
{{ include "outrigger.name" . }}.{{ .root.Release.Namespace }}.svc
{{- end }}

{{- define "outrigger.releaseLabels" -}}
app.kubernetes.io/name: outrigger
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "outrigger.labels" -}}
{{ include "outrigger.releaseLabels" .root }}
app.kubernetes.io/component: {{ .name | quote }}
{{- end }}

{{/* A part's metadata. objectName and namespace are optional. */}}
{{- define "outrigger.metadata" -}}
metadata:
  name: {{ .objectName | default (include "outrigger.name" .) | quote }}
  namespace: {{ .namespace | default .root.Release.Namespace | quote }}
  labels:
    {{- include "outrigger.labels" . | nindent 4 }}
{{- end }}

{{/* A part's values, as JSON. A provider's are laid over providerDefaults. */}}
{{- define "outrigger.values" -}}
{{- if eq .name "autoscaler" }}
{{- toJson .root.Values.autoscaler }}
{{- else }}
{{- $values := deepCopy .root.Values.providerDefaults }}
{{- range $key, $value := get .root.Values.providers .name }}
{{- $_ := set $values $key $value }}
{{- end }}
{{- toJson $values }}
{{- end }}
{{- end }}

{{/* The parts that have pods, as a JSON list. */}}
{{- define "outrigger.workloads" -}}
{{- $names := list }}
{{- if eq .Values.layout "standalone" }}{{ $names = keys .Values.providers | sortAlpha }}{{ end }}
{{- if ne .Values.autoscaler.kind "none" }}{{ $names = append $names "autoscaler" }}{{ end }}
{{- toJson $names }}
{{- end }}

{{/* The providers that run in a part's pod, as a JSON list. */}}
{{- define "outrigger.providersIn" -}}
{{- if ne .name "autoscaler" }}{{ list .name | toJson }}
{{- else if eq .root.Values.layout "sidecar" }}{{ keys .root.Values.providers | sortAlpha | toJson }}
{{- else }}[]
{{- end }}
{{- end }}

{{/* Sidecars share their pod's ports, so each adds its place in the list. */}}
{{- define "outrigger.portOffset" -}}
{{- if eq .root.Values.layout "sidecar" }}
{{- range $i, $name := keys .root.Values.providers | sortAlpha }}{{ if eq $name $.name }}{{ $i }}{{ end }}{{ end }}
{{- else }}0
{{- end }}
{{- end }}

{{- define "outrigger.port" -}}
{{ add 8086 (include "outrigger.portOffset" .) }}
{{- end }}

{{- define "outrigger.tlsSecret" -}}
{{ (include "outrigger.values" . | fromJson).tlsSecret | default (printf "%s-tls" (include "outrigger.name" .)) }}
{{- end }}

{{/* The kinds of back end that a provider has, as a JSON list. */}}
{{- define "outrigger.kinds" -}}
{{- $kinds := list }}
{{- range (get .root.Values.providers .name).config.backends }}{{ $kinds = concat $kinds (keys (omit . "name" "prefix")) }}{{ end }}
{{- toJson $kinds }}
{{- end }}
