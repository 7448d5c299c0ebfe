{{- range $name := include "outrigger.workloads" . | fromJsonArray }}
{{- $part := dict "root" $ "name" $name }}
{{- $serves := ne $name "autoscaler" }}
{{- if $serves }}
---
apiVersion: v1
kind: Service
{{ include "outrigger.metadata" $part }}
spec:
  selector:
    {{- include "outrigger.labels" $part | nindent 4 }}
  ports:
    - {name: grpc, port: {{ include "outrigger.port" $part }}, targetPort: grpc, appProtocol: tls}
{{- end }}
{{- if $.Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "outrigger.metadata" $part }}
spec:
  podSelector:
    matchLabels:
      {{- include "outrigger.labels" $part | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- if $serves }}
    - ports:
        - port: {{ include "outrigger.port" $part }}
      from:
        {{- if ne $.Values.autoscaler.kind "none" }}
        - podSelector:
            matchLabels:
              {{- include "outrigger.labels" (dict "root" $ "name" "autoscaler") | nindent 14 }}
        {{- end }}
        {{- with $.Values.networkPolicy.clients }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    {{- end }}
    {{- /* A rule with no peers would admit everyone. */}}
    {{- with $.Values.networkPolicy.scrapers }}
    - ports:
        {{- if not $serves }}
        - port: 8085
        {{- end }}
        {{- range $i, $_ := include "outrigger.providersIn" $part | fromJsonArray }}
        - port: {{ add 9086 $i }}
        {{- end }}
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
{{- end }}
