{{/* What every container has. It takes a part. */}}
{{- define "outrigger.container" -}}
{{- $values := include "outrigger.values" . | fromJson -}}
name: {{ .name | quote }}
image: {{ $values.image | default .root.Values.image | quote }}
imagePullPolicy: {{ .root.Values.imagePullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
terminationMessagePolicy: FallbackToLogsOnError
resources:
  {{- toYaml $values.resources | nindent 2 }}
{{- with $values.env }}
env:
  {{- toYaml . | nindent 2 }}
{{- end }}
volumeMounts:
  {{- range include "outrigger.mounts" . | fromJsonArray }}
  - {name: {{ include "outrigger.volumeName" .secret }}, mountPath: {{ .path | quote }}, readOnly: true}
  {{- end }}
{{- end }}

{{/* A part's Secrets and their folders, as a JSON list. A folder follows its Secret; a subPath would not. */}}
{{- define "outrigger.mounts" -}}
{{- $mounts := list (dict "secret" (include "outrigger.name" .) "path" "/etc/outrigger/config") }}
{{- if eq .root.Values.layout "standalone" }}
{{- $mounts = append $mounts (dict "secret" (include "outrigger.tlsSecret" .) "path" "/etc/outrigger/tls") }}
{{- end }}
{{- range (include "outrigger.values" . | fromJson).secrets }}
{{- $mounts = append $mounts (dict "secret" . "path" (printf "/etc/outrigger/secrets/%s" .)) }}
{{- end }}
{{- toJson $mounts }}
{{- end }}

{{/* A Secret's name may be too long for a volume's, or have dots. */}}
{{- define "outrigger.volumeName" -}}
{{ if regexMatch "^[a-z0-9-]{1,63}$" . }}{{ quote . }}{{ else }}secret-{{ sha256sum . | trunc 16 }}{{ end }}
{{- end }}

{{- define "outrigger.providerContainer" -}}
{{- $sidecar := eq .root.Values.layout "sidecar" }}
{{- $offset := include "outrigger.portOffset" . }}
{{- $metrics := add 9086 $offset -}}
{{ include "outrigger.container" . }}
command: [outrigger, serve]
args:
  - --config=/etc/outrigger/config/outrigger.yaml
  - --kubeconfig=/etc/outrigger/config/kubeconfig
  - --address={{ if $sidecar }}127.0.0.1{{ end }}:{{ include "outrigger.port" . }}
  - --metrics-address=:{{ $metrics }}
  {{- range (include "outrigger.values" . | fromJson).args }}
  - {{ quote . }}
  {{- end }}
ports:
  - {name: metrics-{{ $offset }}, containerPort: {{ $metrics }}}
  {{- if not $sidecar }}
  - {name: grpc, containerPort: {{ include "outrigger.port" . }}}
  {{- end }}
startupProbe:
  httpGet: {path: /healthz, port: {{ $metrics }}}
  periodSeconds: 2
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: {{ $metrics }}}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: {{ $metrics }}}
  periodSeconds: 5
  timeoutSeconds: 5
{{- if $sidecar }}
restartPolicy: Always
{{- end }}
{{- end }}

{{- define "outrigger.autoscalerContainer" -}}
{{- $autoscaler := .root.Values.autoscaler }}
{{- $stock := eq $autoscaler.kind "stock" -}}
{{ include "outrigger.container" . }}
command: [{{ ternary "/cluster-autoscaler" "outrigger-core" $stock }}]
args:
  - --cloud-provider=externalgrpc
  {{- $aws := false }}
  {{- range $name, $_ := .root.Values.providers }}
  {{- $aws = or $aws (has "aws" (include "outrigger.kinds" (dict "root" $.root "name" $name) | fromJsonArray)) }}
  - --cloud-config=/etc/outrigger/config/provider-{{ $name }}.yaml
  {{- end }}
  - --namespace={{ $autoscaler.namespace }}
  - --address=:8085
  {{- if $autoscaler.objects }}
  - --objects-file=/etc/outrigger/config/objects.yaml
  {{- else if $autoscaler.objectsFromCluster }}
  - --objects-from-cluster
  {{- end }}
  {{- /* The stock autoscaler ignores these only with its built-in AWS provider, and refuses them beside --balancing-label. */}}
  {{- if and $stock $aws (not (join " " $autoscaler.args | contains "-balancing-label")) }}
  {{- range list "topology.ebs.csi.aws.com/zone" "topology.k8s.aws/zone-id" "eks.amazonaws.com/nodegroup" "alpha.eksctl.io/nodegroup-name" "alpha.eksctl.io/instance-id" "k8s.amazonaws.com/eniConfig" "lifecycle" }}
  - --balancing-ignore-label={{ . }}
  {{- end }}
  {{- end }}
  {{- range $autoscaler.args }}
  - {{ quote . }}
  {{- end }}
ports:
  - {name: metrics, containerPort: 8085}
startupProbe:
  httpGet: {path: /health-check, port: 8085}
  periodSeconds: 2
  failureThreshold: 150
livenessProbe:
  httpGet: {path: /health-check, port: 8085}
  timeoutSeconds: 5
{{- end }}
