---
apiVersion: v1
automountServiceAccountToken: false
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: documents
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: documents
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: documents
    uid: "1"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: documents
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: documents
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: documents
    uid: "1"
rules:
- apiGroups:
  - evamcp.dev
  resources:
  - mcpjobs
  verbs:
  - create
  - get
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: documents
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: documents
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: documents
    uid: "1"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: documents
subjects:
- kind: ServiceAccount
  name: documents
  namespace: team
---
apiVersion: v1
data:
  ca.crt: UEVN
kind: Secret
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: documents
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: documents-ca-bundle
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: documents
    uid: "1"
type: Opaque
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: documents
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: documents
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: documents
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
    app.kubernetes.io/instance: documents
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
    app.kubernetes.io/instance: documents
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: documents-peers
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: documents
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
    app.kubernetes.io/instance: documents
    app.kubernetes.io/name: evamcp
status:
  loadBalancer: {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: documents
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: documents-files
  namespace: team
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 10Gi
status: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: documents
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: documents
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: documents
    uid: "1"
spec:
  replicas: 2
  revisionHistoryLimit: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: server
      app.kubernetes.io/instance: documents
      app.kubernetes.io/name: evamcp
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        evamcp.dev/ca-bundle: 495d8f9c23c6e1682bfbd1e3
        evamcp.dev/template: e4a111e16ef213670caaec9d
      labels:
        app.kubernetes.io/component: server
        app.kubernetes.io/instance: documents
        app.kubernetes.io/managed-by: evamcp-operator
        app.kubernetes.io/name: evamcp
        team: scans
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                app.kubernetes.io/component: server
                app.kubernetes.io/instance: documents
                app.kubernetes.io/name: evamcp
            topologyKey: kubernetes.io/hostname
      automountServiceAccountToken: false
      containers:
      - command:
        - /opt/evamcp/runtime
        env:
        - name: EVAMCP_POD_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.podIP
        - name: EVAMCP_PEER_SERVICE
          value: documents-peers.team.svc
        - name: EVAMCP_MEMORY_LIMIT
          valueFrom:
            resourceFieldRef:
              divisor: "1"
              resource: limits.memory
        - name: EVAMCP_HIDDEN_PATHS
          value: /var/run/secrets:/etc/licence
        - name: EVAMCP_HIDDEN_VARIABLES
          value: PASSWORD,DSN
        - name: HTTPS_PROXY
          value: http://user:pa$$$$@proxy.example.com:3128
        - name: https_proxy
          value: http://user:pa$$$$@proxy.example.com:3128
        - name: NO_PROXY
          value: localhost,127.0.0.1,.svc,.cluster.local,$(KUBERNETES_SERVICE_HOST),.corp.example.com
        - name: SSL_CERT_DIR
          value: /etc/ssl/certs:/etc/evamcp/ca
        - name: NODE_EXTRA_CA_CERTS
          value: /etc/evamcp/ca/ca.crt
        - name: no_proxy
          value: '*'
        - name: PASSWORD
          valueFrom:
            secretKeyRef:
              key: password
              name: db
        - name: DSN
          value: postgres://app:$(PASSWORD)@db
        image: example.com/ocr:5
        imagePullPolicy: Always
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
          limits:
            memory: 1Gi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /etc/evamcp/ca
          name: evamcp-ca-bundle
          readOnly: true
        - mountPath: /etc/licence/
          name: licence
        - mountPath: /tmp
          name: scratch
        - mountPath: /var/lib/evamcp/work
          name: evamcp-work
        - mountPath: /opt/evamcp
          name: evamcp-program
          readOnly: true
        - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
          name: evamcp-api-access
          readOnly: true
        - mountPath: /var/run/evamcp/snapshot
          name: evamcp-snapshot
          readOnly: true
        - mountPath: /var/lib/evamcp/files
          name: evamcp-files
      enableServiceLinks: false
      imagePullSecrets:
      - name: own
      - name: mirror
      initContainers:
      - command:
        - /runtime
        - install
        image: example.com/runtime:1
        imagePullPolicy: Always
        name: install
        resources:
          limits:
            memory: 1Gi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /opt/evamcp
          name: evamcp-program
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: documents
      terminationGracePeriodSeconds: 900
      volumes:
      - name: licence
        secret:
          secretName: licence
      - emptyDir:
          medium: Memory
        name: scratch
      - emptyDir: {}
        name: evamcp-work
      - name: evamcp-ca-bundle
        secret:
          secretName: documents-ca-bundle
      - emptyDir: {}
        name: evamcp-program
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
          secretName: documents-snapshot
      - name: evamcp-files
        persistentVolumeClaim:
          claimName: documents-files
status: {}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    evamcp.dev/address: mcp.example.com/documents
    nginx.ingress.kubernetes.io/proxy-body-size: 5g
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: documents
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: documents
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: documents
    uid: "1"
spec:
  ingressClassName: nginx
  rules:
  - host: mcp.example.com
    http:
      paths:
      - backend:
          service:
            name: documents
            port:
              number: 80
        path: /documents/mcp
        pathType: Prefix
      - backend:
          service:
            name: documents
            port:
              number: 80
        path: /documents/sse
        pathType: Prefix
      - backend:
          service:
            name: documents
            port:
              number: 80
        path: /documents/api/v1
        pathType: Prefix
  tls:
  - hosts:
    - mcp.example.com
    secretName: tls
status:
  loadBalancer: {}
