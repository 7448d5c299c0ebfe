# The stock autoscaler, with an AWS provider beside it on loopback.
# The chart passes it AWS's labels to ignore when balancing.
image: outrigger:local
layout: sidecar

autoscaler:
  kind: stock
  image: cluster-autoscaler:local
  args:
    - --balance-similar-node-groups
    - --expander=least-waste
  serviceAccountAnnotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::123456789012:role/outrigger

providers:
  aws:
    config:
      clusterName: prod
      backends:
        - aws:
            region: us-east-1
            discover:
              - tags: {k8s.io/cluster-autoscaler/enabled: "", k8s.io/cluster-autoscaler/prod: owned}
