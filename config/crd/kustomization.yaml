# Written by `make generate`. Do not edit.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/evamcp.dev_mcpjobs.yaml
  - bases/evamcp.dev_mcpservers.yaml
  - bases/evamcp.dev_mcptenants.yaml
