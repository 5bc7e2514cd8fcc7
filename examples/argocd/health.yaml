# Teaches Argo CD the health of the three kinds:
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file health.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  resource.customizations.health.evamcp.dev_McpServer: &conditions |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    if status.observedGeneration ~= obj.metadata.generation or conditions.Ready == nil then
      return {status = "Progressing", message = "Waiting for the operator."}
    end
    if conditions.Stalled ~= nil and conditions.Stalled.status == "True" then
      return {status = "Degraded", message = conditions.Stalled.message}
    end
    if conditions.Ready.status == "True" then
      return {status = "Healthy", message = conditions.Ready.message}
    end
    return {status = "Progressing", message = conditions.Ready.message}
  resource.customizations.health.evamcp.dev_McpTenant: *conditions
  resource.customizations.health.evamcp.dev_McpJob: |
    local status = obj.status or {}
    local ended = {Succeeded = "Healthy", Cancelled = "Healthy", Failed = "Degraded"}
    return {status = ended[status.phase or ""] or "Progressing", message = status.message or status.phase or "Waiting for the operator."}
