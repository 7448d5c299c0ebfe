{{- /* What values.schema.json cannot say, or cannot explain. */ -}}
{{- $autoscaler := .Values.autoscaler }}
{{- $standalone := eq .Values.layout "standalone" }}
{{- if not .Values.image }}
  {{- fail "image: required; none is published, so build the Dockerfile and name your image" }}
{{- else if not .Values.providers }}
  {{- fail "providers: at least one is required; start from a file in examples/" }}
{{- else if and (eq $autoscaler.kind "stock") (not $autoscaler.image) }}
  {{- fail "autoscaler.image: required for the stock autoscaler, in the release that matches your Kubernetes" }}
{{- else if and (eq $autoscaler.kind "stock") (gt (len .Values.providers) 1) }}
  {{- fail "providers: the stock autoscaler calls only one; give that one several backends, or set autoscaler.kind to core" }}
{{- else if and (eq $autoscaler.kind "none") (not $standalone) }}
  {{- fail "layout: a sidecar needs the chart's autoscaler; set layout to standalone" }}
{{- else if and (eq $autoscaler.kind "none") .Values.networkPolicy.enabled (not .Values.networkPolicy.clients) }}
  {{- fail "networkPolicy.clients: name your autoscaler's pods, or nothing can call the providers" }}
{{- else if and (ne $autoscaler.kind "core") (or $autoscaler.objects $autoscaler.objectsFromCluster) }}
  {{- fail "autoscaler.objects and objectsFromCluster: only the core reads them" }}
{{- else if and $autoscaler.objects $autoscaler.objectsFromCluster }}
  {{- fail "autoscaler.objects and objectsFromCluster: give one or the other" }}
{{- else if and $standalone (not .Values.tls.certManager) (ne $autoscaler.kind "none") (not $autoscaler.tlsSecret) }}
  {{- fail "autoscaler.tlsSecret: required without cert-manager" }}
{{- end }}

{{- range $autoscaler.args }}
  {{- $flag := . | trimAll "- " | splitList "=" | first | replace "_" "-" }}
  {{- if has $flag (list "leader-elect" "leader-elect-resource-name") }}
    {{- fail (printf "autoscaler.args: --%s cannot be changed; that Lease keeps two autoscalers from acting at once" $flag) }}
  {{- else if has $flag (list "address" "cloud-config" "cloud-provider" "namespace" "objects-file" "objects-from-cluster" "status-config-map-name") }}
    {{- fail (printf "autoscaler.args: the chart sets --%s" $flag) }}
  {{- end }}
{{- end }}

{{- range $name, $given := .Values.providers }}
  {{- $part := dict "root" $ "name" $name }}
  {{- $provider := include "outrigger.values" $part | fromJson }}
  {{- if has $name (list "autoscaler" "ca") }}
    {{- fail (printf "providers.%s: the chart uses that name; choose another" $name) }}
  {{- else if gt (len (include "outrigger.name" $part)) 63 }}
    {{- fail (printf "providers.%s: the name %s is over 63 characters; shorten it or the release's" $name (include "outrigger.name" $part)) }}
  {{- else if and $standalone (not $.Values.tls.certManager) (not $provider.tlsSecret) }}
    {{- fail (printf "providers.%s.tlsSecret: required without cert-manager" $name) }}
  {{- end }}
  {{- range list "replicas" "serviceAccountAnnotations" "tlsSecret" }}
    {{- if and (not $standalone) (hasKey $given .) }}
      {{- fail (printf "providers.%s.%s: a sidecar has no pod or certificate of its own; set it under autoscaler, or set layout to standalone" $name .) }}
    {{- end }}
  {{- end }}
  {{- range keys $provider.config }}
    {{- if has (lower .) (list "address" "metricsaddress" "insecure" "tls" "kubeconfig" "leasenamespace") }}
      {{- fail (printf "providers.%s.config.%s: the chart sets this" $name .) }}
    {{- end }}
  {{- end }}
  {{- range $provider.args }}
    {{- $flag := . | trimAll "- " | splitList "=" | first }}
    {{- if has $flag (list "address" "metrics-address" "insecure" "cert" "key-cert" "ca-cert" "kubeconfig" "config") }}
      {{- fail (printf "providers.%s.args: the chart sets --%s" $name $flag) }}
    {{- end }}
  {{- end }}
{{- end }}
