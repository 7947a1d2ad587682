{{- if .Values.settings }}
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {hasJobs: "{{ .Capabilities.APIVersions.Has "batch/v1/Job" }}"}
{{- end }}
