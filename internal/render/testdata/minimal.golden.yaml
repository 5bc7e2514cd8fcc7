---
apiVersion: v1
automountServiceAccountToken: false
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: quickstart
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: quickstart
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: quickstart
    uid: "1"
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: quickstart
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: quickstart
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: quickstart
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
    app.kubernetes.io/instance: quickstart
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
    app.kubernetes.io/instance: quickstart
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: quickstart-peers
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: quickstart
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
    app.kubernetes.io/instance: quickstart
    app.kubernetes.io/name: evamcp
status:
  loadBalancer: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: quickstart
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: quickstart
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: quickstart
    uid: "1"
spec:
  replicas: 1
  revisionHistoryLimit: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: server
      app.kubernetes.io/instance: quickstart
      app.kubernetes.io/name: evamcp
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        evamcp.dev/template: dca0bc0fb4d105a793268545
      labels:
        app.kubernetes.io/component: server
        app.kubernetes.io/instance: quickstart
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
          value: quickstart-peers.team.svc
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
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: quickstart
      terminationGracePeriodSeconds: 900
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/component: server
            app.kubernetes.io/instance: quickstart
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
          secretName: quickstart-snapshot
status: {}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    evamcp.dev/address: mcp.example.com
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
  labels:
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: quickstart
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
  name: quickstart
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpServer
    name: quickstart
    uid: "1"
spec:
  rules:
  - host: mcp.example.com
    http:
      paths:
      - backend:
          service:
            name: quickstart
            port:
              number: 80
        path: /mcp
        pathType: Prefix
      - backend:
          service:
            name: quickstart
            port:
              number: 80
        path: /sse
        pathType: Prefix
      - backend:
          service:
            name: quickstart
            port:
              number: 80
        path: /api/v1
        pathType: Prefix
status:
  loadBalancer: {}
