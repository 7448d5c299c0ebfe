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
        - port: 9086
      from:
        - namespaceSelector: {}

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
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::123456789012:role/outrigger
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
    address: 127.0.0.1:8086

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
  - {"apiGroups":[""],"resources":["nodes"],"verbs":["list","watch"]}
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
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: autoscaler
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-autoscaler
  namespace: outrigger
rules:
  - {"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["get","create","update"]}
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
# Source: outrigger/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: autoscaler
    app.kubernetes.io/instance: outrigger
    app.kubernetes.io/name: outrigger
  name: outrigger:outrigger-autoscaler
  namespace: outrigger
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "outrigger:outrigger-autoscaler"}
subjects:
  - {kind: ServiceAccount, name: outrigger-autoscaler, namespace: "outrigger"}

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
      initContainers:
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
          command: [outrigger, serve]
          args:
            - --config=/etc/outrigger/config/outrigger.yaml
            - --kubeconfig=/etc/outrigger/config/kubeconfig
            - --address=127.0.0.1:8086
            - --metrics-address=:9086
          ports:
            - {name: metrics-0, containerPort: 9086}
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
          restartPolicy: Always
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
          command: [/cluster-autoscaler]
          args:
            - --cloud-provider=externalgrpc
            - --cloud-config=/etc/outrigger/config/provider-aws.yaml
            - --namespace=kube-system
            - --address=:8085
            - --balancing-ignore-label=topology.ebs.csi.aws.com/zone
            - --balancing-ignore-label=topology.k8s.aws/zone-id
            - --balancing-ignore-label=eks.amazonaws.com/nodegroup
            - --balancing-ignore-label=alpha.eksctl.io/nodegroup-name
            - --balancing-ignore-label=alpha.eksctl.io/instance-id
            - --balancing-ignore-label=k8s.amazonaws.com/eniConfig
            - --balancing-ignore-label=lifecycle
            - "--balance-similar-node-groups"
            - "--expander=least-waste"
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
        - name: "outrigger-aws"
          secret: {secretName: "outrigger-aws"}
        - name: "outrigger-autoscaler"
          secret: {secretName: "outrigger-autoscaler"}
