image:
  # Nothing is published: build the images with `make images`, push them, and name your registry here.
  # It may include a path, as in registry.example.com/platform/evamcp.
  registry: evamcp.local
  pullPolicy: IfNotPresent
  # For the operator's own pods. Servers' pods use serverDefaults.imagePullSecrets.
  pullSecrets: []
  # An empty tag is the chart's appVersion. A digest, when given, pins the image.
  operator: {repository: operator, tag: "", digest: ""}
  runtime: {repository: runtime, tag: "", digest: ""}

# One replica works and the other stands by.
replicas: 2

# The namespaces to serve. Empty means all; with a list, the operator gets a Role in each and no ClusterRole.
watchNamespaces: []

crds:
  # The CRDs upgrade with the release and stay when it is uninstalled.
  # Turn this off for a second release in one cluster.
  install: true

rbac:
  # Adds the three kinds to the built-in view, edit and admin roles.
  aggregate: true

# For the pods of every McpServer.
serverDefaults:
  proxy:
    httpProxy: ""
    httpsProxy: ""
    noProxy: ""
  # PEM certificates to trust beside the public ones.
  caBundle: ""
  # Secrets of these names must be in each McpServer's namespace.
  imagePullSecrets: []
  # For a McpServer that sets no pod.resources.
  resources: {}

# All but the dashboard need the Prometheus operator's CRDs.
monitoring:
  # Added to the monitors and the alerts, for Prometheus to select them by.
  labels: {}
  # One for the operator, and one for every server.
  serviceMonitor: {enabled: false, interval: 30s}
  alerts: {enabled: false}
  # A ConfigMap for Grafana's sidecar to find by these labels.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

# The operator's own pods.
resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 512Mi}
podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
