apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    evamcp.dev/template: 44e0475af74bdfcf3ebff911
  labels:
    app.kubernetes.io/component: job
    app.kubernetes.io/instance: s
    app.kubernetes.io/managed-by: evamcp-operator
    app.kubernetes.io/name: evamcp
    evamcp.dev/job: s-id
    evamcp.dev/tenant-uid: "2"
  name: s-id
  namespace: team
  ownerReferences:
  - apiVersion: evamcp.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: McpJob
    name: s-id
    uid: "1"
spec:
  backoffLimit: 7
  suspend: true
  template:
    metadata:
      labels:
        app.kubernetes.io/component: job
        app.kubernetes.io/instance: s
        app.kubernetes.io/managed-by: evamcp-operator
        app.kubernetes.io/name: evamcp
        evamcp.dev/job: s-id
        evamcp.dev/tenant-uid: "2"
    spec:
      activeDeadlineSeconds: 25200
      automountServiceAccountToken: false
      containers:
      - args:
        - worker
        - /var/run/evamcp/job/assignment.json
        - /dev/termination-log
        command:
        - /opt/evamcp/runtime
        image: ocr:5
        name: worker
        resources:
          limits:
            nvidia.com/gpu: "1"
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
        - mountPath: /opt/evamcp
          name: evamcp-program
          readOnly: true
        - mountPath: /var/run/evamcp/job
          name: evamcp-assignment
          readOnly: true
      enableServiceLinks: false
      imagePullSecrets:
      - name: registry
      initContainers:
      - command:
        - /runtime
        - install
        image: example.com/runtime:1
        name: install
        resources:
          limits:
            nvidia.com/gpu: "1"
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /opt/evamcp
          name: evamcp-program
      restartPolicy: Never
      runtimeClassName: nvidia
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      volumes:
      - emptyDir: {}
        name: evamcp-work
      - emptyDir: {}
        name: evamcp-tmp
      - emptyDir: {}
        name: evamcp-program
      - name: evamcp-assignment
        secret:
          secretName: s-id
status: {}
