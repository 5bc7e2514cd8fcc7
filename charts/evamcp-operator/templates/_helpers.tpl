{{/* The name of the release's objects. */}}
{{- define "evamcp.name" -}}
{{- $suffix := hasSuffix "operator" .Release.Name | ternary "" "-operator" -}}
{{ print .Release.Name $suffix | replace "." "-" }}
{{- end }}

{{/* The name of an object outside the release's namespace, where a release of the same name may have its own. */}}
{{- define "evamcp.globalName" -}}
{{ .Release.Namespace }}:{{ include "evamcp.name" . }}
{{- end }}

{{- define "evamcp.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "evamcp.labels" -}}
{{ include "evamcp.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* The metadata of an object in the release's namespace. Labels come last, so that a caller can add some. */}}
{{- define "evamcp.metadata" -}}
metadata:
  name: {{ include "evamcp.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "evamcp.labels" . | nindent 4 }}
{{- end }}

{{/* A whole image reference, from (list $ "operator") or (list $ "runtime"). */}}
{{- define "evamcp.image" -}}
{{- $root := first . -}}
{{- $image := get $root.Values.image (last .) -}}
{{- with $root.Values.image.registry }}{{ . }}/{{ end -}}
{{ $image.repository }}:{{ $image.tag | default $root.Chart.AppVersion }}
{{- with $image.digest }}@{{ . }}{{ end -}}
{{- end }}

{{- define "evamcp.serverDefaults" -}}
{{ merge (dict "imagePullPolicy" .Values.image.pullPolicy) .Values.serverDefaults | toYaml }}
{{- end }}
