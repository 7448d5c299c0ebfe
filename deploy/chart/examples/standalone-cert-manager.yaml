# The stock autoscaler, and an oVirt provider as a service of its own. cert-manager issues the certificates.
#
#   kubectl -n outrigger create secret generic ovirt --from-file=password --from-file=ca.crt --from-file=join.yaml
image: outrigger:local
layout: standalone

autoscaler:
  kind: stock
  image: cluster-autoscaler:local

providers:
  ovirt:
    secrets: [ovirt]
    config:
      clusterName: prod
      backends:
        - ovirt:
            url: https://engine.example.com
            username: outrigger@internal
            passwordFile: /etc/outrigger/secrets/ovirt/password
            caFile: /etc/outrigger/secrets/ovirt/ca.crt
            groups:
              - name: vms
                max: 20
                cluster: Default
                template: node
                labels: {pool: vms}
                cloudInitFile: /etc/outrigger/secrets/ovirt/join.yaml
