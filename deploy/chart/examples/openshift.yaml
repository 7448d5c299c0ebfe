# Outrigger's core in place of OpenShift's autoscaler, with a MachineSet provider beside it.
# First follow "Moving from OpenShift's autoscaler" in docs/machineset.md.
image: outrigger:local
layout: sidecar

autoscaler:
  kind: core
  namespace: openshift-machine-api
  # Left in the cluster, this object would make OpenShift's operator start its own autoscaler.
  objects:
    - apiVersion: autoscaling.openshift.io/v1
      kind: ClusterAutoscaler
      metadata: {name: default}
      spec:
        balanceSimilarNodeGroups: true
        resourceLimits: {maxNodesTotal: 24}
        scaleDown: {enabled: true}

providers:
  machines:
    config:
      backends:
        - machineset:
            namespaces: [openshift-machine-api]

pod:
  nodeSelector: {node-role.kubernetes.io/master: ""}
  tolerations:
    - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
