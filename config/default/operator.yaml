# Written by `make generate`. Do not edit.
---
# Source: evamcp-operator/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "evamcp-operator"
  namespace: "evamcp-system"
  labels:
    app.kubernetes.io/name: evamcp-operator
    app.kubernetes.io/instance: "evamcp"
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: evamcp-operator
      app.kubernetes.io/instance: "evamcp"
---
# Source: evamcp-operator/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "evamcp-operator"
  namespace: "evamcp-system"
  labels:
    app.kubernetes.io/name: evamcp-operator
    app.kubernetes.io/instance: "evamcp"
    app.kubernetes.io/version: "0.1.0"
---
# Source: evamcp-operator/templates/deployment.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: "evamcp-operator"
  namespace: "evamcp-system"
  labels:
    app.kubernetes.io/name: evamcp-operator
    app.kubernetes.io/instance: "evamcp"
    app.kubernetes.io/version: "0.1.0"
data:
  server-defaults.yaml: |
    caBundle: ""
    imagePullPolicy: IfNotPresent
    imagePullSecrets: []
    proxy:
      httpProxy: ""
      httpsProxy: ""
      noProxy: ""
    resources: {}
---
# Source: evamcp-operator/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: evamcp
    app.kubernetes.io/name: evamcp-operator
    app.kubernetes.io/version: 0.1.0
  name: evamcp-system:evamcp-operator
rules:
  - apiGroups:
    - ""
    resources:
    - configmaps
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - list
  - apiGroups:
    - ""
    resources:
    - persistentvolumeclaims
    verbs:
    - create
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - ""
    resources:
    - pods
    verbs:
    - delete
    - list
    - patch
    - watch
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - update
    - watch
  - apiGroups:
    - ""
    resources:
    - serviceaccounts
    - services
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - apps
    resources:
    - deployments
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - batch
    resources:
    - jobs
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - evamcp.dev
    resources:
    - mcpjobs
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - evamcp.dev
    resources:
    - mcpjobs/finalizers
    - mcpjobs/status
    - mcpservers/finalizers
    - mcpservers/status
    - mcptenants/status
    verbs:
    - update
  - apiGroups:
    - evamcp.dev
    resources:
    - mcpservers
    - mcptenants
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - events.k8s.io
    resources:
    - events
    verbs:
    - create
    - patch
  - apiGroups:
    - gateway.networking.k8s.io
    resources:
    - gateways
    verbs:
    - get
  - apiGroups:
    - gateway.networking.k8s.io
    resources:
    - httproutes
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - networking.k8s.io
    resources:
    - ingresses
    - networkpolicies
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - policy
    resources:
    - poddisruptionbudgets
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - rbac.authorization.k8s.io
    resources:
    - rolebindings
    - roles
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
---
# Source: evamcp-operator/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evamcp-system:evamcp-operator-view
  labels:
    app.kubernetes.io/name: evamcp-operator
    app.kubernetes.io/instance: "evamcp"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [evamcp.dev]
    resources: [mcpservers, mcpservers/scale, mcptenants, mcpjobs]
    verbs: [get, list, watch]
---
# Source: evamcp-operator/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evamcp-system:evamcp-operator-edit
  labels:
    app.kubernetes.io/name: evamcp-operator
    app.kubernetes.io/instance: "evamcp"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [evamcp.dev]
    resources: [mcpservers, mcpservers/scale, mcptenants]
    verbs: [create, update, patch, delete, deletecollection]
  # Only a server's own pods create jobs.
  - apiGroups: [evamcp.dev]
    resources: [mcpjobs]
    verbs: [delete, deletecollection]
---
# Source: evamcp-operator/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: evamcp
    app.kubernetes.io/name: evamcp-operator
    app.kubernetes.io/version: 0.1.0
  name: evamcp-system:evamcp-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "evamcp-system:evamcp-operator"}
subjects:
  - {kind: ServiceAccount, name: "evamcp-operator", namespace: "evamcp-system"}
---
# Source: evamcp-operator/templates/rbac.yaml
# For leader election.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "evamcp-operator"
  namespace: "evamcp-system"
  labels:
    app.kubernetes.io/name: evamcp-operator
    app.kubernetes.io/instance: "evamcp"
    app.kubernetes.io/version: "0.1.0"
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
# Source: evamcp-operator/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "evamcp-operator"
  namespace: "evamcp-system"
  labels:
    app.kubernetes.io/name: evamcp-operator
    app.kubernetes.io/instance: "evamcp"
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "evamcp-operator"}
subjects:
  - {kind: ServiceAccount, name: "evamcp-operator", namespace: "evamcp-system"}
---
# Source: evamcp-operator/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "evamcp-operator"
  namespace: "evamcp-system"
  labels:
    app.kubernetes.io/name: evamcp-operator
    app.kubernetes.io/instance: "evamcp"
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: evamcp-operator
      app.kubernetes.io/instance: "evamcp"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: evamcp
        app.kubernetes.io/name: evamcp-operator
        app.kubernetes.io/version: 0.1.0
      annotations:
        checksum/server-defaults: 3b9a6cf9bb547362b773cd533ea1e121bd10bba3d47dc54c5b4d8d2e6f9dd838
    spec:
      serviceAccountName: "evamcp-operator"
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: "evamcp.local/operator:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - --leader-elect
            - --runtime-image=$(RUNTIME_IMAGE)
            - --server-defaults=/etc/evamcp/server-defaults.yaml
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          env:
            - name: RUNTIME_IMAGE
              value: "evamcp.local/runtime:0.1.0"
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/evamcp, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: "evamcp-operator"
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: evamcp-operator
              app.kubernetes.io/instance: "evamcp"
