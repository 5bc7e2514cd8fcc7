---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: mcpjobs.evamcp.dev
spec:
  group: evamcp.dev
  names:
    categories:
    - evamcp
    kind: McpJob
    listKind: McpJobList
    plural: mcpjobs
    shortNames:
    - mcpj
    singular: mcpjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.server
      name: Server
      type: string
    - jsonPath: .spec.tenant
      name: Tenant
      type: string
    - jsonPath: .spec.tool
      name: Tool
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: McpJob is one run of a job tool. The server's pods create it,
          and the operator runs it as a batch Job that it builds from the McpServer.
          It holds no argument, file or value. Deleting it cancels the job.
        properties:
          apiVersion:
            description: 'APIVersion defines the versioned schema of this representation
              of an object. Servers should convert recognized schemas to the latest
              internal value, and may reject unrecognized values. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources'
            type: string
          kind:
            description: 'Kind is a string value representing the REST resource this
              object represents. Servers may infer this from the endpoint the client
              submits requests to. Cannot be updated. In CamelCase. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
            type: string
          metadata:
            type: object
          spec:
            description: Spec names the job. Only cancelled can be changed.
            properties:
              cancelled:
                default: false
                description: Cancelled ends the job and its pod. cancel_job sets it.
                type: boolean
              jobID:
                description: JobID is the jobId that the model knows.
                maxLength: 63
                pattern: ^[a-z0-9]{28}$
                type: string
              server:
                description: Server is the name of a McpServer in this namespace.
                maxLength: 63
                minLength: 1
                type: string
              signature:
                description: Signature is made with the server's key ring, and covers
                  the fields above. Without a valid one, the job fails unrun.
                maxLength: 2048
                type: string
              submittedAt:
                description: SubmittedAt orders the jobs that wait for limits.concurrentJobs.
                  It is in UTC, with microseconds.
                format: date-time
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}[.][0-9]{6}Z$
                type: string
              tenant:
                default: ""
                description: Tenant is the id of the tenant that the job runs as.
                  It is empty on a server without tenants.
                maxLength: 253
                type: string
              tenantUID:
                description: TenantUID is the UID of that McpTenant, so that a new
                  one with the same id does not inherit the job.
                maxLength: 63
                type: string
              tool:
                description: Tool is the name of a job tool of the server.
                maxLength: 128
                type: string
            required:
            - jobID
            - server
            - signature
            - submittedAt
            - tenantUID
            - tool
            type: object
            x-kubernetes-validations:
            - message: only cancelled can be changed
              rule: self.server == oldSelf.server && self.tenant == oldSelf.tenant
                && self.tenantUID == oldSelf.tenantUID && self.tool == oldSelf.tool
                && self.jobID == oldSelf.jobID && self.signature == oldSelf.signature
                && self.submittedAt == oldSelf.submittedAt
            - message: a cancelled job cannot be resumed; start a new one
              rule: self.cancelled || !oldSelf.cancelled
          status:
            default:
              observedGeneration: -1
            description: Status is what the operator last saw.
            properties:
              finishedAt:
                description: FinishedAt is when the phase became final. An hour later,
                  or after files.ttl if that is shorter, the McpJob is deleted with
                  its pods. The result stays for files.ttl.
                format: date-time
                type: string
              message:
                description: Message says why the job is in this phase. The model
                  is shown it too.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status is about.
                format: int64
                type: integer
              phase:
                description: Phase is Queued until the job has a slot, Pending while
                  it has no running pod, and then Running. Succeeded, Failed and Cancelled
                  are final.
                enum:
                - Queued
                - Pending
                - Running
                - Succeeded
                - Failed
                - Cancelled
                type: string
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.server
    - jsonPath: .spec.tenant
    served: true
    storage: true
    subresources:
      status: {}
