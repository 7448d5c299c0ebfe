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
---
# Source: outrigger/templates/config.yaml
apiVersion: v1
kind: Secret
metadata:
  name: "outrigger-machines"
  namespace: "outrigger"
  labels:
    app.kubernetes.io/name: outrigger
    app.kubernetes.io/instance: "outrigger"
    app.kubernetes.io/component: "machines"
stringData:
  outrigger.yaml: |
    backends:
    - machineset:
        namespaces:
        - openshift-machine-api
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
  provider-machines.yaml: |
    address: 127.0.0.1:8086
  objects.yaml: |
    apiVersion: v1
    items:
    - apiVersion: autoscaling.openshift.io/v1
      kind: ClusterAutoscaler
      metadata:
        name: default
      spec:
        balanceSimilarNodeGroups: true
        resourceLimits:
          maxNodesTotal: 24
        scaleDown:
          enabled: true
    kind: List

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
  namespace: openshift-machine-api
rules:
  - {"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["create"]}
  - {"apiGroups":["coordination.k8s.io"],"resourceNames":["cluster-autoscaler"],"resources":["leases"],"verbs":["get","update"]}
  - {"apiGroups":[""],"resources":["configmaps"],"verbs":["create"]}
  - {"apiGroups":[""],"resourceNames":["cluster-autoscaler-priority-expander"],"resources":["configmaps"],"verbs":["list","watch"]}
  - {"apiGroups":[""],"resourceNames":["cluster-autoscaler-status","outrigger-core-targets"],"resources":["configmaps"],"verbs":["get","update"]}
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
  namespace: openshift-machine-api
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
        node-role.kubernetes.io/master: ""
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/master
        operator: Exists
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
        - name: "machines"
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
            - {name: "outrigger-machines", mountPath: "/etc/outrigger/config", readOnly: true}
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
          command: [outrigger-core]
          args:
            - --cloud-provider=externalgrpc
            - --cloud-config=/etc/outrigger/config/provider-machines.yaml
            - --namespace=openshift-machine-api
            - --address=:8085
            - --objects-file=/etc/outrigger/config/objects.yaml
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
        - name: "outrigger-machines"
          secret: {secretName: "outrigger-machines"}
        - name: "outrigger-autoscaler"
          secret: {secretName: "outrigger-autoscaler"}
