---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: reports
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: reports
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: reports
    uid: "1"
spec:
  ports:
  - appProtocol: http
    name: mcp
    port: 80
    protocol: TCP
    targetPort: mcp
  selector:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: reports
    app.kubernetes.io/name: evamcp
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: peers
    app.kubernetes.io/instance: reports
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: reports-peers
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: reports
    uid: "1"
spec:
  clusterIP: None
  ports:
  - name: admin
    port: 18081
    protocol: TCP
    targetPort: admin
  - name: peer
    port: 18082
    protocol: TCP
    targetPort: peer
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: reports
    app.kubernetes.io/name: evamcp
status:
  loadBalancer: {}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: reports
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: reports
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: reports
    uid: "1"
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: gateways
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: server
          app.kubernetes.io/instance: reports
          app.kubernetes.io/name: evamcp
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: job
          app.kubernetes.io/instance: reports
          app.kubernetes.io/name: evamcp
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: evamcp-system
      podSelector:
        matchLabels:
          app.kubernetes.io/name: evamcp-operator
    ports:
    - port: 18080
      protocol: TCP
  - from:
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: server
          app.kubernetes.io/instance: reports
          app.kubernetes.io/name: evamcp
    ports:
    - port: 18082
      protocol: TCP
  - ports:
    - port: 18081
      protocol: TCP
  podSelector:
    matchLabels:
      app.kubernetes.io/component: server
      app.kubernetes.io/instance: reports
      app.kubernetes.io/name: evamcp
  policyTypes:
  - Ingress
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: reports
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: reports
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: reports
    uid: "1"
spec:
  replicas: 3
  revisionHistoryLimit: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: server
      app.kubernetes.io/instance: reports
      app.kubernetes.io/name: evamcp
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        evamcp.dev/template: 00aa1a93245bfee6ac10c26b
      labels:
        app.kubernetes.io/component: server
        app.kubernetes.io/instance: reports
        app.kubernetes.io/managed-by: evamcp-operator
        app.kubernetes.io/name: evamcp
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - /runtime
        env:
        - name: EVAMCP_POD_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.podIP
        - name: EVAMCP_PEER_SERVICE
          value: reports-peers.team.svc
        - name: EVAMCP_MEMORY_LIMIT
          valueFrom:
            resourceFieldRef:
              divisor: "1"
              resource: limits.memory
        - name: EVAMCP_HIDDEN_PATHS
          value: /var/run/secrets
        - name: EVAMCP_HIDDEN_VARIABLES
        image: example.com/runtime:1
        lifecycle:
          preStop:
            sleep:
              seconds: 5
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /healthz
            port: admin
          periodSeconds: 10
          timeoutSeconds: 5
        name: runtime
        ports:
        - containerPort: 18080
          name: mcp
          protocol: TCP
        - containerPort: 18081
          name: admin
          protocol: TCP
        - containerPort: 18082
          name: peer
          protocol: TCP
        readinessProbe:
          failureThreshold: 6
          httpGet:
            path: /readyz
            port: admin
          periodSeconds: 1
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 50m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /var/lib/evamcp/work
          name: evamcp-work
        - mountPath: /tmp
          name: evamcp-tmp
        - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
          name: evamcp-api-access
          readOnly: true
        - mountPath: /var/run/evamcp/snapshot
          name: evamcp-snapshot
          readOnly: true
      enableServiceLinks: false
      initContainers:
      - args:
        - --host
        - 127.0.0.1
        image: example.com/scans:2
        name: upstream-scans
        resources:
          requests:
            cpu: 50m
            memory: 64Mi
        restartPolicy: Always
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
      nodeSelector:
        pool: mcp
      priorityClassName: high
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: cloud-identity
      terminationGracePeriodSeconds: 900
      tolerations:
      - key: dedicated
        operator: Exists
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/component: server
            app.kubernetes.io/instance: reports
            app.kubernetes.io/name: evamcp
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - emptyDir: {}
        name: evamcp-work
      - emptyDir: {}
        name: evamcp-tmp
      - name: evamcp-api-access
        projected:
          sources:
          - serviceAccountToken:
              path: token
          - configMap:
              items:
              - key: ca.crt
                path: ca.crt
              name: kube-root-ca.crt
      - name: evamcp-snapshot
        secret:
          defaultMode: 288
          secretName: reports-snapshot
status: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: reports
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: reports
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: reports
    uid: "1"
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: server
      app.kubernetes.io/instance: reports
      app.kubernetes.io/name: evamcp
  unhealthyPodEvictionPolicy: AlwaysAllow
status:
  currentHealthy: 0
  desiredHealthy: 0
  disruptionsAllowed: 0
  expectedPods: 0
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  annotations:
    evamcp.dev/address: mcp.example.com/reports
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: reports
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: reports
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: reports
    uid: "1"
spec:
  hostnames:
  - mcp.example.com
  parentRefs:
  - group: gateway.networking.k8s.io
    kind: Gateway
    name: public
    namespace: gateways
    sectionName: https
  rules:
  - backendRefs:
    - group: ""
      kind: Service
      name: reports
      port: 80
      weight: 1
    matches:
    - path:
        type: PathPrefix
        value: /reports/mcp
    - path:
        type: PathPrefix
        value: /reports/sse
    - path:
        type: PathPrefix
        value: /reports/api/v1
    timeouts:
      request: 0s
status:
  parents: null
