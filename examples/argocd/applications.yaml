# The operator, from your copy of this repository.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: evamcp
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/evamcp.git
    targetRevision: main
    path: charts/evamcp-operator
    helm:
      valuesObject:
        image: {registry: registry.example.com/evamcp}
  destination: {server: https://kubernetes.default.svc, namespace: evamcp-system}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
---
# One team's servers and tenants. A new tenant is a new file in tenants/.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: mcp-tenants
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/evamcp.git
    targetRevision: main
    path: examples/argocd/tenants-in-git
    directory: {recurse: true}
  destination: {server: https://kubernetes.default.svc, namespace: mcp}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
    retry: {limit: 10} # until the operator's Application has brought the CRDs
