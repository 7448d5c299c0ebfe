{{/* These give lists of grants, in YAML. A grant with no namespace is for the whole cluster. */}}

{{- define "outrigger.providerGrants" }}
{{- $kinds := include "outrigger.kinds" . | fromJsonArray }}
- rules:
    - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
- namespace: {{ .root.Release.Namespace | quote }}
  rules:
    - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
{{- if or (has "ovirt" $kinds) (has "baremetal" $kinds) }}
- rules:
    - {apiGroups: [""], resources: [nodes], verbs: [patch, delete]}
- namespace: {{ .root.Release.Namespace | quote }}
  rules:
    - {apiGroups: [""], resources: [configmaps], verbs: [get, create, update]}
{{- end }}
{{- range (get .root.Values.providers .name).config.backends }}
{{- if and (hasKey . "machineset") (not (.machineset).kubeconfig) }}
{{- range .machineset.namespaces | default (list "") }}
- namespace: {{ quote . }}
  rules:
    - {apiGroups: [machine.openshift.io, cluster.x-k8s.io], resources: [machinesets, machinedeployments], verbs: [get, list, watch, patch]}
    - {apiGroups: [machine.openshift.io, cluster.x-k8s.io], resources: [machines], verbs: [list, watch, patch, delete]}
    - {apiGroups: [autoscaling.openshift.io], resources: [machineautoscalers], verbs: [list, watch]}
    - {apiGroups: [metal3.io], resources: [baremetalhosts], verbs: [list, watch]}
    - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: ["*"], verbs: [list, watch]}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "outrigger.autoscalerGrants" }}
{{- $autoscaler := .Values.autoscaler }}
- rules:
    - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, update]}
    - {apiGroups: [""], resources: [pods, namespaces, persistentvolumes, persistentvolumeclaims], verbs: [list, watch]}
    - {apiGroups: [""], resources: [pods/eviction, events], verbs: [create]}
    - {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
    - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
    - {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments], verbs: [list, watch]}
    {{- if $autoscaler.objectsFromCluster }}
    - {apiGroups: [autoscaling.openshift.io], resources: [clusterautoscalers, machineautoscalers], verbs: [list]}
    {{- end }}
    {{- if eq $autoscaler.kind "stock" }}
    - {apiGroups: [""], resources: [events], verbs: [patch]}
    - {apiGroups: [""], resources: [pods], verbs: [get]}
    - {apiGroups: [""], resources: [services, replicationcontrollers], verbs: [list, watch]}
    - {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [list, watch]}
    - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
    - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceclaims, resourceslices], verbs: [list, watch]}
    {{- end }}
- namespace: {{ $autoscaler.namespace | quote }}
  rules:
    - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
    - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cluster-autoscaler], verbs: [get, update]}
    - {apiGroups: [""], resources: [configmaps], verbs: [create]}
    {{- if eq $autoscaler.kind "stock" }}
    - {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [get, update, delete]}
    {{- else }}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-priority-expander], verbs: [list, watch]}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status, outrigger-core-targets], verbs: [get, update]}
    {{- end }}
{{- end }}
