# The chart with its default values. `make generate` writes operator.yaml from it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - ../crd
  - operator.yaml
configurations:
  - images.yaml
