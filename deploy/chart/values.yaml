# Start from a file in examples/. docs/install.md explains every key.

# Required. None is published: build the Dockerfile.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# sidecar: providers run in the autoscaler's pod, on loopback.
# standalone: each is a Deployment and a Service of its own, with mutual TLS.
layout: sidecar

# By name. Each has a config, and what it needs beyond providerDefaults.
providers: {}

providerDefaults:
  args: []
  env: []
  # Secrets to mount, each at /etc/outrigger/secrets/NAME.
  secrets: []
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  # The rest is for the standalone layout.
  replicas: 2
  serviceAccountAnnotations: {}

autoscaler:
  # core, stock, or none if yours is installed some other way.
  kind: core
  # Required for stock.
  image: ""
  replicas: 1
  args: []
  # Where its Lease, status and priorities are. Two autoscalers exclude each other only if this is the same.
  namespace: kube-system
  # For the priority expander: patterns of groups, by priority.
  priorities: {}
  # For the core: ClusterAutoscaler and MachineAutoscaler objects, given here or read from the cluster.
  objects: []
  objectsFromCluster: false
  resources:
    requests: {cpu: 100m, memory: 600Mi}
  # Sidecars share this account.
  serviceAccountAnnotations: {}

tls:
  # If false, give tlsSecret for each provider and for the autoscaler.
  certManager: true
  # A cert-manager issuer. Without one, the release gets a CA of its own.
  issuerRef: {}
  # Names in client certificates. The autoscaler's is always a writer.
  writers: []
  readers: []

networkPolicy:
  enabled: true
  # Peers that may call standalone providers, beside the chart's autoscaler.
  clients: []
  # Peers that may reach metrics and health.
  scrapers:
    - namespaceSelector: {}

monitoring:
  # A PodMonitor and a PrometheusRule.
  prometheusOperator: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  labels: {}

# For every pod.
pod:
  labels: {}
  annotations: {}
  priorityClassName: system-cluster-critical
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}
  # No user is set, because OpenShift assigns one.
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
