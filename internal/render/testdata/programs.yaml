# A user's image, a job, a ReadWriteOnce volume, and the operator's defaults.
defaults:
  proxy: {httpsProxy: "http://user:pa$$@proxy.example.com:3128", noProxy: .corp.example.com}
  caBundle: PEM
  imagePullSecrets: [{name: mirror}, {name: own}]
  imagePullPolicy: Always
  resources:
    limits: {memory: 1Gi}
server:
  metadata: {name: documents, namespace: team, uid: "1"}
  spec:
    replicas: 2
    image: example.com/ocr:5
    ingress:
      host: mcp.example.com
      path: /documents/
      className: nginx
      tlsSecretName: tls
      annotations: {nginx.ingress.kubernetes.io/proxy-body-size: 5g}
    tools:
      - {name: recognize, description: Распознаёт текст., job: {run: [tesseract]}}
    pod:
      labels: {team: scans, app.kubernetes.io/component: ignored}
      imagePullSecrets: [{name: own}]
      securityContext: {runAsUser: 1000}
      env:
        - {name: no_proxy, value: "*"}
        - {name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}
        - {name: DSN, value: "postgres://app:$(PASSWORD)@db"}
      volumes:
        - {name: licence, secret: {secretName: licence}}
        - {name: scratch, emptyDir: {medium: Memory}}
      volumeMounts:
        - {name: licence, mountPath: /etc/licence/}
        - {name: scratch, mountPath: /tmp}
