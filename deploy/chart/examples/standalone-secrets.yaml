# Only providers, each a service of its own, for an autoscaler that is installed some other way.
# You bring the certificates: each tlsSecret has tls.crt, tls.key and ca.crt.
#
#   kubectl -n outrigger create secret generic bmc --from-file=username --from-file=password --from-file=ca.crt
image: outrigger:local
layout: standalone

autoscaler:
  kind: none

tls:
  certManager: false
  writers: [cluster-autoscaler]
  readers: [on-call]

networkPolicy:
  clients:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
      podSelector: {matchLabels: {app: cluster-autoscaler}}

providers:
  racks:
    tlsSecret: racks-tls # for outrigger-racks.outrigger.svc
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
  cluster-api:
    tlsSecret: cluster-api-tls # for outrigger-cluster-api.outrigger.svc
    config:
      clusterName: prod
      backends:
        - machineset:
            namespaces: [machines]
