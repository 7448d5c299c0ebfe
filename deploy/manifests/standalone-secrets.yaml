---
# Source: outrigger/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: "outrigger-cluster-api"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "cluster-api"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "cluster-api"
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 8086
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
          podSelector:
            matchLabels:
              app: cluster-autoscaler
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
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
          podSelector:
            matchLabels:
              app: cluster-autoscaler
    - ports:
        - port: 9086
      from:
        - namespaceSelector: {}

---
# Source: outrigger/templates/deployments.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "outrigger-cluster-api"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "cluster-api"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "cluster-api"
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
# Source: outrigger/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "outrigger-cluster-api"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "cluster-api"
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
# Source: outrigger/templates/config.yaml
apiVersion: v1
kind: Secret
metadata:
  name: "outrigger-cluster-api"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "cluster-api"
stringData:
  outrigger.yaml: |
    backends:
    - machineset:
        namespaces:
        - machines
    clusterName: prod
    leaseNamespace: outrigger
    tls:
      ca: /etc/outrigger/tls/ca.crt
      cert: /etc/outrigger/tls/tls.crt
      key: /etc/outrigger/tls/tls.key
      readers:
      - on-call
      writers:
      - outrigger-autoscaler
      - cluster-autoscaler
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
      readers:
      - on-call
      writers:
      - outrigger-autoscaler
      - cluster-autoscaler
  kubeconfig: |
    # This names no cluster, so the pod's service account is used. Given any kubeconfig, the
    # server refuses to start without its Leases, and so two instances never write at once.
    apiVersion: v1
    kind: Config

---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: cluster-api
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-cluster-api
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
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: cluster-api
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-cluster-api
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "outrigger:outrigger-cluster-api"}
subjects:
  - {kind: ServiceAccount, name: outrigger-cluster-api, namespace: "outrigger"}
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
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: cluster-api
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-cluster-api
  namespace: machines
rules:
  - {"apiGroups":["machine.openshift.io","cluster.x-k8s.io"],"resources":["machinesets","machinedeployments"],"verbs":["get","list","watch","patch"]}
  - {"apiGroups":["machine.openshift.io","cluster.x-k8s.io"],"resources":["machines"],"verbs":["list","watch","patch","delete"]}
  - {"apiGroups":["autoscaling.openshift.io"],"resources":["machineautoscalers"],"verbs":["list","watch"]}
  - {"apiGroups":["metal3.io"],"resources":["baremetalhosts"],"verbs":["list","watch"]}
  - {"apiGroups":["infrastructure.cluster.x-k8s.io"],"resources":["*"],"verbs":["list","watch"]}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: cluster-api
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-cluster-api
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
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: cluster-api
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-cluster-api
  namespace: machines
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "outrigger:outrigger-cluster-api"}
subjects:
  - {kind: ServiceAccount, name: outrigger-cluster-api, namespace: "outrigger"}
---
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: cluster-api
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-cluster-api
  namespace: outrigger
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "outrigger:outrigger-cluster-api"}
subjects:
  - {kind: ServiceAccount, name: outrigger-cluster-api, namespace: "outrigger"}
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
# Source: outrigger/templates/network.yaml
apiVersion: v1
kind: Service
metadata:
  name: "outrigger-cluster-api"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "cluster-api"
spec:
  selector:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "cluster-api"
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
  name: "outrigger-cluster-api"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "cluster-api"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: outrigger
      app.kubernetes.io/instance: "outrigger"
      app.kubernetes.io/component: "cluster-api"
  template:
    metadata:
      labels:
        app.kubernetes.io/component: cluster-api
        app.kubernetes.io/instance: outrigger
        app.kubernetes.io/name: outrigger
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      serviceAccountName: outrigger-cluster-api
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
              app.kubernetes.io/component: "cluster-api"
      containers:
        - name: "cluster-api"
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
            - {name: "outrigger-cluster-api", mountPath: "/etc/outrigger/config", readOnly: true}
            - {name: "cluster-api-tls", mountPath: "/etc/outrigger/tls", readOnly: true}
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
        - name: "outrigger-cluster-api"
          secret: {secretName: "outrigger-cluster-api"}
        - name: "cluster-api-tls"
          secret: {secretName: "cluster-api-tls"}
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
            - {name: "racks-tls", mountPath: "/etc/outrigger/tls", readOnly: true}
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
        - name: "racks-tls"
          secret: {secretName: "racks-tls"}
        - name: "bmc"
          secret: {secretName: "bmc"}
