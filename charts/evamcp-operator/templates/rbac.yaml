{{- define "evamcp.binding" }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "evamcp.name" .root | quote }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
{{ include "evamcp.metadata" . }}
---
# For leader election.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "evamcp.metadata" . }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "evamcp.metadata" . }}
{{- include "evamcp.binding" (dict "root" . "kind" "Role" "name" (include "evamcp.name" .)) }}

{{- /* The same rules, as a Role in each watched namespace or, with none named, as one ClusterRole. */}}
{{- $name := include "evamcp.globalName" . }}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" $name "labels" (include "evamcp.labels" $ | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- ($.Files.Get "files/role.yaml" | fromYaml).rules | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
{{- include "evamcp.binding" (dict "root" $ "kind" $kind "name" $name) }}
{{- end }}
