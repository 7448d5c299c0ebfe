{{- if and (eq .Values.layout "standalone") .Values.tls.certManager }}
{{- $ca := dict "root" . "name" "ca" }}
{{- $caName := include "outrigger.name" $ca }}
{{- if not .Values.tls.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "outrigger.metadata" (merge (dict "objectName" (printf "%s-self-signed" $caName)) $ca) }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "outrigger.metadata" $ca }}
spec:
  isCA: true
  commonName: {{ $caName }}
  secretName: {{ $caName }}
  duration: 87600h
  # With the same key, certificates from before and after a renewal trust each other.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: {{ $caName }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "outrigger.metadata" $ca }}
spec:
  ca: {secretName: {{ $caName }}}
{{- end }}
{{- range $name := append (keys .Values.providers | sortAlpha) "autoscaler" }}
{{- $part := dict "root" $ "name" $name }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "outrigger.metadata" $part }}
spec:
  commonName: {{ include "outrigger.name" $part }}
  secretName: {{ include "outrigger.tlsSecret" $part | quote }}
  {{- if eq $name "autoscaler" }}
  usages: [digital signature, client auth]
  {{- if and (ne $.Values.autoscaler.kind "core") (not $.Values.tls.issuerRef) }}
  # The stock autoscaler reads this only at start. Renewed each year, it then has four years left.
  duration: 43800h
  renewBefore: 35040h
  {{- end }}
  {{- else }}
  usages: [digital signature, server auth]
  dnsNames: [{{ include "outrigger.host" $part }}]
  {{- end }}
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef:
    {{- $.Values.tls.issuerRef | default (dict "name" $caName) | toYaml | nindent 4 }}
{{- end }}
{{- end }}
