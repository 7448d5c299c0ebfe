{{- range $name := include "outrigger.workloads" . | fromJsonArray }}
{{- $part := dict "root" $ "name" $name }}
{{- $account := include "outrigger.name" $part }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "outrigger.metadata" $part }}
  {{- with (include "outrigger.values" $part | fromJson).serviceAccountAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}

{{- $grants := list }}
{{- if eq $name "autoscaler" }}
{{- $grants = include "outrigger.autoscalerGrants" $ | fromYamlArray }}
{{- end }}
{{- range include "outrigger.providersIn" $part | fromJsonArray }}
{{- $grants = concat $grants (include "outrigger.providerGrants" (dict "root" $ "name" .) | fromYamlArray) }}
{{- end }}
{{- $rulesIn := dict }}
{{- range $grants }}
{{- $namespace := .namespace | default "" }}
{{- $_ := set $rulesIn $namespace (concat (get $rulesIn $namespace | default list) .rules | uniq) }}
{{- end }}

{{- range $namespace, $rules := $rulesIn }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- /* Releases in two namespaces may have the same name. */}}
{{- $role := printf "%s:%s" $.Release.Namespace $account }}
{{- $metadata := dict "name" $role "labels" (include "outrigger.labels" $part | fromYaml) }}
{{- with $namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- range $rules }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
