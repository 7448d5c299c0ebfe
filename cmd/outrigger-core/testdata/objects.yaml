apiVersion: autoscaling.openshift.io/v1
kind: ClusterAutoscaler
metadata:
  name: default
  creationTimestamp: "2019-03-07T10:00:00Z"
  generation: 2
  resourceVersion: "8812"
  selfLink: /apis/autoscaling.openshift.io/v1/clusterautoscalers/default
  uid: 5c1f7a52-40c1-11e9-8d0b-02aa51a1f2c4
spec:
  maxPodGracePeriod: 30
  podPriorityThreshold: -5
  maxNodeProvisionTime: 20m
  balanceSimilarNodeGroups: true
  balancingIgnoredLabels:
    - example.com/rack
  ignoreDaemonsetsUtilization: true
  skipNodesWithLocalStorage: false
  logVerbosity: 5
  expanders: [Priority, LeastWaste, Random]
  enforceNodeGroupMinSize: Enabled
  startupTaints:
    - example.com/starting
  resourceLimits:
    maxNodesTotal: 9
    cores: {min: 24, max: 40}
    memory:
      min: 96
      max: 256
    gpus:
      - {type: a100, min: 0, max: 8}
  scaleDown:
    enabled: true
    delayAfterAdd: 10s
    delayAfterDelete: 20s
    delayAfterFailure: 30s
    unneededTime: 40s
    utilizationThreshold: "0.4"
    cordonNodeBeforeTerminating: Disabled
  scaleUp:
    newPodScaleUpDelay: 5s
status: {}
---
apiVersion: autoscaling.openshift.io/v1alpha1
kind: MachineAutoscaler
metadata:
  name: workers
  namespace: openshift-cluster-api
  finalizers: [machinetarget.autoscaling.openshift.io]
spec:
  minReplicas: 3
  maxReplicas: 6
  scaleTargetRef: {apiVersion: cluster.k8s.io/v1alpha1, kind: MachineSet, name: worker-0}
status:
  lastTargetRef: {kind: MachineSet, name: worker-0}
