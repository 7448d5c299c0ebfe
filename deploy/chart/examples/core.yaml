# Outrigger's core with two providers: fill the racks first, then burst to AWS.
# Each provider has only its own credentials and permissions. cert-manager issues the certificates.
#
#   kubectl -n outrigger create secret generic bmc --from-file=username --from-file=password --from-file=ca.crt
image: outrigger:local
layout: standalone

autoscaler:
  kind: core
  replicas: 2
  args:
    - --expander=priority,least-waste
    - --balance-similar-node-groups
    - --max-nodes-total=200
  priorities:
    "20": ["^rack$"]
    "10": [".*"]

providers:
  racks:
    secrets: [bmc]
    config:
      backends:
        - baremetal:
            credentials: {directory: /etc/outrigger/secrets/bmc}
            tls: {caFile: /etc/outrigger/secrets/bmc/ca.crt}
            groups:
              - name: rack
                labels: {pool: rack}
                hosts:
                  - {name: metal-1, bmc: "redfish://bmc-1.example.com"}
  aws:
    serviceAccountAnnotations:
      eks.amazonaws.com/role-arn: arn:aws:iam::123456789012:role/outrigger
    config:
      clusterName: prod
      backends:
        - aws:
            region: us-east-1
            discover:
              - tags: {k8s.io/cluster-autoscaler/enabled: "", k8s.io/cluster-autoscaler/prod: owned}
