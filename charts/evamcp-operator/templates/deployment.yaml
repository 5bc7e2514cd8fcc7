apiVersion: v1
kind: ConfigMap
{{ include "evamcp.metadata" . }}
data:
  server-defaults.yaml: |
    {{- include "evamcp.serverDefaults" . | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "evamcp.metadata" . }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "evamcp.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "evamcp.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/server-defaults" (include "evamcp.serverDefaults" . | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "evamcp.name" . | quote }}
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: operator
          image: {{ include "evamcp.image" (list . "operator") | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --leader-elect
            - --runtime-image=$(RUNTIME_IMAGE)
            - --server-defaults=/etc/evamcp/server-defaults.yaml
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            {{- with .Values.watchNamespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
          env:
            - name: RUNTIME_IMAGE
              value: {{ include "evamcp.image" (list . "runtime") | quote }}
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
            {{- toYaml .Values.resources | nindent 12 }}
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
            name: {{ include "evamcp.name" . | quote }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "evamcp.selector" . | nindent 14 }}
      {{- $scheduling := pick .Values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- range $field, $value := set $scheduling "imagePullSecrets" .Values.image.pullSecrets }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "evamcp.metadata" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "evamcp.selector" . | nindent 6 }}
{{- end }}
