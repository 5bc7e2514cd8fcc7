# Lets an overlay's `images` rename the runtime image too, which the operator gets in a variable.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
