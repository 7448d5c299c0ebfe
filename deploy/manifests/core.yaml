---
# Source: outrigger/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: "outrigger-aws"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "aws"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "aws"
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
  name: "outrigger-racks"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "racks"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "racks"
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
  name: "outrigger-aws"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "aws"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "aws"
---
# Source: outrigger/templates/deployments.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "outrigger-racks"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "racks"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "racks"
---
# Source: outrigger/templates/deployments.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "outrigger-autoscaler"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "autoscaler"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "autoscaler"

---
# Source: outrigger/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "outrigger-aws"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "aws"
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::123456789012:role/outrigger
---
# Source: outrigger/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "outrigger-racks"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "racks"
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
  name: "outrigger-aws"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "aws"
stringData:
  outrigger.yaml: |
    backends:
    - aws:
        discover:
        - tags:
            k8s.io/cluster-autoscaler/enabled: ""
            k8s.io/cluster-autoscaler/prod: owned
        region: us-east-1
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
  name: "outrigger-racks"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "racks"
stringData:
  outrigger.yaml: |
    backends:
    - baremetal:
        credentials:
          directory: /etc/outrigger/secrets/bmc
        groups:
        - hosts:
          - bmc: redfish://bmc-1.example.com
            name: metal-1
          labels:
            pool: rack
          name: rack
        tls:
          caFile: /etc/outrigger/secrets/bmc/ca.crt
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
  provider-aws.yaml: |
    address: outrigger-aws.outrigger.svc:8086
    cert: /etc/outrigger/tls/tls.crt
    key: /etc/outrigger/tls/tls.key
    cacert: /etc/outrigger/tls/ca.crt
  provider-racks.yaml: |
    address: outrigger-racks.outrigger.svc:8086
    cert: /etc/outrigger/tls/tls.crt
    key: /etc/outrigger/tls/tls.key
    cacert: /etc/outrigger/tls/ca.crt
---
# Source: outrigger/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: "cluster-autoscaler-priority-expander"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "autoscaler"
data:
  priorities: |
    10: [".*"]
    20: ["^rack$"]

---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: aws
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-aws
rules:
  - {"apiGroups":[""],"resources":["nodes"],"verbs":["list","watch"]}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: racks
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-racks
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
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: aws
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-aws
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "outrigger:outrigger-aws"}
subjects:
  - {kind: ServiceAccount, name: outrigger-aws, namespace: "outrigger"}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: racks
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-racks
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "outrigger:outrigger-racks"}
subjects:
  - {kind: ServiceAccount, name: outrigger-racks, namespace: "outrigger"}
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
    app.kubernetes.io/component: aws
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-aws
  namespace: outrigger
rules:
  - {"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["get","create","update"]}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: racks
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-racks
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
  - {"apiGroups":[""],"resourceNames":["cluster-autoscaler-priority-expander"],"resources":["configmaps"],"verbs":["list","watch"]}
  - {"apiGroups":[""],"resourceNames":["cluster-autoscaler-status","outrigger-core-targets"],"resources":["configmaps"],"verbs":["get","update"]}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: aws
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-aws
  namespace: outrigger
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "outrigger:outrigger-aws"}
subjects:
  - {kind: ServiceAccount, name: outrigger-aws, namespace: "outrigger"}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: racks
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-racks
  namespace: outrigger
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "outrigger:outrigger-racks"}
subjects:
  - {kind: ServiceAccount, name: outrigger-racks, namespace: "outrigger"}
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
  name: "outrigger-aws"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "aws"
spec:
  selector:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "aws"
  ports:
    - {name: grpc, port: 8086, targetPort: grpc, appProtocol: tls}
---
# Source: outrigger/templates/network.yaml
apiVersion: v1
kind: Service
metadata:
  name: "outrigger-racks"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "racks"
spec:
  selector:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "racks"
  ports:
    - {name: grpc, port: 8086, targetPort: grpc, appProtocol: tls}
---
# Source: outrigger/templates/deployments.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "outrigger-aws"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "aws"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "aws"
  template:
    metadata:
      labels:
        app.kubernetes.io/component: aws
        app.kubernetes.io/instance: outrigger
        app.kubernetes.io/name: outrigger
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      serviceAccountName: outrigger-aws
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
              app.kubernetes.io/component: "aws"
      containers:
        - name: "aws"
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
            - {name: "outrigger-aws", mountPath: "/etc/outrigger/config", readOnly: true}
            - {name: "outrigger-aws-tls", mountPath: "/etc/outrigger/tls", readOnly: true}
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
        - name: "outrigger-aws"
          secret: {secretName: "outrigger-aws"}
        - name: "outrigger-aws-tls"
          secret: {secretName: "outrigger-aws-tls"}
---
# Source: outrigger/templates/deployments.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "outrigger-racks"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "racks"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "racks"
  template:
    metadata:
      labels:
        app.kubernetes.io/component: racks
        app.kubernetes.io/instance: outrigger
        app.kubernetes.io/name: outrigger
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      serviceAccountName: outrigger-racks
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
              app.kubernetes.io/component: "racks"
      containers:
        - name: "racks"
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
            - {name: "outrigger-racks", mountPath: "/etc/outrigger/config", readOnly: true}
            - {name: "outrigger-racks-tls", mountPath: "/etc/outrigger/tls", readOnly: true}
            - {name: "bmc", mountPath: "/etc/outrigger/secrets/bmc", readOnly: true}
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
        - name: "outrigger-racks"
          secret: {secretName: "outrigger-racks"}
        - name: "outrigger-racks-tls"
          secret: {secretName: "outrigger-racks-tls"}
        - name: "bmc"
          secret: {secretName: "bmc"}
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
  replicas: 2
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
              cpu: 100m
              memory: 600Mi
          volumeMounts:
            - {name: "outrigger-autoscaler", mountPath: "/etc/outrigger/config", readOnly: true}
            - {name: "outrigger-autoscaler-tls", mountPath: "/etc/outrigger/tls", readOnly: true}
          command: [outrigger-core]
          args:
            - --cloud-provider=externalgrpc
            - --cloud-config=/etc/outrigger/config/provider-aws.yaml
            - --cloud-config=/etc/outrigger/config/provider-racks.yaml
            - --namespace=kube-system
            - --address=:8085
            - "--expander=priority,least-waste"
            - "--balance-similar-node-groups"
            - "--max-nodes-total=200"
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
  name: "outrigger-aws"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "aws"
spec:
  commonName: outrigger-aws
  secretName: "outrigger-aws-tls"
  usages: [digital signature, server auth]
  dnsNames: [outrigger-aws.outrigger.svc]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef:
    name: outrigger-ca
---
# Source: outrigger/templates/certificates.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: "outrigger-racks"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "racks"
spec:
  commonName: outrigger-racks
  secretName: "outrigger-racks-tls"
  usages: [digital signature, server auth]
  dnsNames: [outrigger-racks.outrigger.svc]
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
