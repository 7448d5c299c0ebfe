---
# Source: outrigger/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: "outrigger-ovirt"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "ovirt"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "ovirt"
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 8086
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: outrigger
              app.kubernetes.io/instance: "outrigger"
              app.kubernetes.io/component: "autoscaler"
    - ports:
        - port: 9086
      from:
        - namespaceSelector: {}
---
# Source: outrigger/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: "outrigger-autoscaler"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "autoscaler"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "autoscaler"
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 8085
      from:
        - namespaceSelector: {}

---
# Source: outrigger/templates/deployments.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "outrigger-ovirt"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "ovirt"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "ovirt"
---
# Source: outrigger/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "outrigger-ovirt"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "ovirt"
---
# Source: outrigger/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "outrigger-autoscaler"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "autoscaler"
---
# Source: outrigger/templates/config.yaml
apiVersion: v1
kind: Secret
metadata:
  name: "outrigger-ovirt"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "ovirt"
stringData:
  outrigger.yaml: |
    backends:
    - ovirt:
        caFile: /etc/outrigger/secrets/ovirt/ca.crt
        groups:
        - cloudInitFile: /etc/outrigger/secrets/ovirt/join.yaml
          cluster: Default
          labels:
            pool: vms
          max: 20
          name: vms
          template: node
        passwordFile: /etc/outrigger/secrets/ovirt/password
        url: https://engine.example.com
        username: outrigger@internal
    clusterName: prod
    leaseNamespace: outrigger
    tls:
      ca: /etc/outrigger/tls/ca.crt
      cert: /etc/outrigger/tls/tls.crt
      key: /etc/outrigger/tls/tls.key
      writers:
      - outrigger-autoscaler
  kubeconfig: |
    # This names no cluster, so the pod's service account is used. Given any kubeconfig, the
    # server refuses to start without its Leases, and so two instances never write at once.
    apiVersion: v1
    kind: Config
---
# Source: outrigger/templates/config.yaml
apiVersion: v1
kind: Secret
metadata:
  name: "outrigger-autoscaler"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "autoscaler"
stringData:
  provider-ovirt.yaml: |
    address: outrigger-ovirt.outrigger.svc:8086
    cert: /etc/outrigger/tls/tls.crt
    key: /etc/outrigger/tls/tls.key
    cacert: /etc/outrigger/tls/ca.crt

---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: ovirt
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-ovirt
rules:
  - {"apiGroups":[""],"resources":["nodes"],"verbs":["list","watch"]}
  - {"apiGroups":[""],"resources":["nodes"],"verbs":["patch","delete"]}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: autoscaler
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-autoscaler
rules:
  - {"apiGroups":[""],"resources":["nodes"],"verbs":["get","list","watch","update"]}
  - {"apiGroups":[""],"resources":["pods","namespaces","persistentvolumes","persistentvolumeclaims"],"verbs":["list","watch"]}
  - {"apiGroups":[""],"resources":["pods/eviction","events"],"verbs":["create"]}
  - {"apiGroups":["apps"],"resources":["daemonsets"],"verbs":["list","watch"]}
  - {"apiGroups":["policy"],"resources":["poddisruptionbudgets"],"verbs":["list","watch"]}
  - {"apiGroups":["storage.k8s.io"],"resources":["storageclasses","csinodes","csidrivers","csistoragecapacities","volumeattachments"],"verbs":["list","watch"]}
  - {"apiGroups":[""],"resources":["events"],"verbs":["patch"]}
  - {"apiGroups":[""],"resources":["pods"],"verbs":["get"]}
  - {"apiGroups":[""],"resources":["services","replicationcontrollers"],"verbs":["list","watch"]}
  - {"apiGroups":["apps"],"resources":["replicasets","statefulsets"],"verbs":["list","watch"]}
  - {"apiGroups":["batch"],"resources":["jobs"],"verbs":["list","watch"]}
  - {"apiGroups":["resource.k8s.io"],"resources":["deviceclasses","resourceclaims","resourceslices"],"verbs":["list","watch"]}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: ovirt
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-ovirt
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "outrigger:outrigger-ovirt"}
subjects:
  - {kind: ServiceAccount, name: outrigger-ovirt, namespace: "outrigger"}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: autoscaler
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-autoscaler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "outrigger:outrigger-autoscaler"}
subjects:
  - {kind: ServiceAccount, name: outrigger-autoscaler, namespace: "outrigger"}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: ovirt
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-ovirt
  namespace: outrigger
rules:
  - {"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["get","create","update"]}
  - {"apiGroups":[""],"resources":["configmaps"],"verbs":["get","create","update"]}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: autoscaler
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-autoscaler
  namespace: kube-system
rules:
  - {"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["create"]}
  - {"apiGroups":["coordination.k8s.io"],"resourceNames":["cluster-autoscaler"],"resources":["leases"],"verbs":["get","update"]}
  - {"apiGroups":[""],"resources":["configmaps"],"verbs":["create"]}
  - {"apiGroups":[""],"resources":["configmaps"],"verbs":["list","watch"]}
  - {"apiGroups":[""],"resourceNames":["cluster-autoscaler-status"],"resources":["configmaps"],"verbs":["get","update","delete"]}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: ovirt
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-ovirt
  namespace: outrigger
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "outrigger:outrigger-ovirt"}
subjects:
  - {kind: ServiceAccount, name: outrigger-ovirt, namespace: "outrigger"}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: autoscaler
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-autoscaler
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "outrigger:outrigger-autoscaler"}
subjects:
  - {kind: ServiceAccount, name: outrigger-autoscaler, namespace: "outrigger"}

---
# Source: outrigger/templates/network.yaml
apiVersion: v1
kind: Service
metadata:
  name: "outrigger-ovirt"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "ovirt"
spec:
  selector:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "ovirt"
  ports:
    - {name: grpc, port: 8086, targetPort: grpc, appProtocol: tls}
---
# Source: outrigger/templates/deployments.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "outrigger-ovirt"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "ovirt"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "ovirt"
  template:
    metadata:
      labels:
        app.kubernetes.io/component: ovirt
        app.kubernetes.io/instance: outrigger
        app.kubernetes.io/name: outrigger
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      serviceAccountName: outrigger-ovirt
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: outrigger
              app.kubernetes.io/instance: "outrigger"
              app.kubernetes.io/component: "ovirt"
      containers:
        - name: "ovirt"
          image: "outrigger:local"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          volumeMounts:
            - {name: "outrigger-ovirt", mountPath: "/etc/outrigger/config", readOnly: true}
            - {name: "outrigger-ovirt-tls", mountPath: "/etc/outrigger/tls", readOnly: true}
            - {name: "ovirt", mountPath: "/etc/outrigger/secrets/ovirt", readOnly: true}
          command: [outrigger, serve]
          args:
            - --config=/etc/outrigger/config/outrigger.yaml
            - --kubeconfig=/etc/outrigger/config/kubeconfig
            - --address=:8086
            - --metrics-address=:9086
          ports:
            - {name: metrics-0, containerPort: 9086}
            - {name: grpc, containerPort: 8086}
          startupProbe:
            httpGet: {path: /healthz, port: 9086}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: 9086}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: 9086}
            periodSeconds: 5
            timeoutSeconds: 5
      volumes:
        - name: "outrigger-ovirt"
          secret: {secretName: "outrigger-ovirt"}
        - name: "outrigger-ovirt-tls"
          secret: {secretName: "outrigger-ovirt-tls"}
        - name: "ovirt"
          secret: {secretName: "ovirt"}
---
# Source: outrigger/templates/deployments.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "outrigger-autoscaler"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "autoscaler"
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "autoscaler"
  template:
    metadata:
      labels:
        app.kubernetes.io/component: autoscaler
        app.kubernetes.io/instance: outrigger
        app.kubernetes.io/name: outrigger
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      serviceAccountName: outrigger-autoscaler
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: outrigger
              app.kubernetes.io/instance: "outrigger"
              app.kubernetes.io/component: "autoscaler"
      containers:
        - name: "autoscaler"
          image: "cluster-autoscaler:local"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 100m
              memory: 600Mi
          volumeMounts:
            - {name: "outrigger-autoscaler", mountPath: "/etc/outrigger/config", readOnly: true}
            - {name: "outrigger-autoscaler-tls", mountPath: "/etc/outrigger/tls", readOnly: true}
          command: [/cluster-autoscaler]
          args:
            - --cloud-provider=externalgrpc
            - --cloud-config=/etc/outrigger/config/provider-ovirt.yaml
            - --namespace=kube-system
            - --address=:8085
          ports:
            - {name: metrics, containerPort: 8085}
          startupProbe:
            httpGet: {path: /health-check, port: 8085}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /health-check, port: 8085}
            timeoutSeconds: 5
      volumes:
        - name: "outrigger-autoscaler"
          secret: {secretName: "outrigger-autoscaler"}
        - name: "outrigger-autoscaler-tls"
          secret: {secretName: "outrigger-autoscaler-tls"}

---
# Source: outrigger/templates/certificates.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: "outrigger-ca"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "ca"
spec:
  isCA: true
  commonName: outrigger-ca
  secretName: outrigger-ca
  duration: 87600h
  # With the same key, certificates from before and after a renewal trust each other.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: outrigger-ca-self-signed}
---
# Source: outrigger/templates/certificates.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: "outrigger-ovirt"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "ovirt"
spec:
  commonName: outrigger-ovirt
  secretName: "outrigger-ovirt-tls"
  usages: [digital signature, server auth]
  dnsNames: [outrigger-ovirt.outrigger.svc]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef:
    name: outrigger-ca
---
# Source: outrigger/templates/certificates.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: "outrigger-autoscaler"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "autoscaler"
spec:
  commonName: outrigger-autoscaler
  secretName: "outrigger-autoscaler-tls"
  usages: [digital signature, client auth]
  # The stock autoscaler reads this only at start. Renewed each year, it then has four years left.
  duration: 43800h
  renewBefore: 35040h
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef:
    name: outrigger-ca

---
# Source: outrigger/templates/certificates.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: "outrigger-ca-self-signed"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "ca"
spec:
  selfSigned: {}
---
# Source: outrigger/templates/certificates.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: "outrigger-ca"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "ca"
spec:
  ca: {secretName: outrigger-ca}
