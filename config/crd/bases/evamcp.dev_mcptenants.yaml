---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: mcptenants.evamcp.dev
spec:
  group: evamcp.dev
  names:
    categories:
    - evamcp
    kind: McpTenant
    listKind: McpTenantList
    plural: mcptenants
    shortNames:
    - mcpt
    singular: mcptenant
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.id
      name: ID
      type: string
    - jsonPath: .status.displayName
      name: Display Name
      type: string
    - jsonPath: .status.serverNames
      name: Servers
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'McpTenant is one tenant: its name in EVA, its values and its
          limits. Any McpServer of its namespace may select it.'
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
            default: {}
            description: Spec is the tenant that is wanted. The operator never writes
              it.
            properties:
              allowTools:
                description: 'AllowTools are patterns for the only tools that may
                  be listed and called; * stands for any run of characters. Omit it
                  to allow all: an empty list is refused.'
                items:
                  minLength: 1
                  type: string
                type: array
                x-kubernetes-list-type: set
                x-kubernetes-validations:
                - message: 'an empty list is not read as all tools: remove allowTools
                    to allow all, or use denyTools: [''*''] to allow none'
                  rule: size(self) > 0
              denyTools:
                description: DenyTools are patterns for tools that may be neither
                  listed nor called. They win over allowTools.
                items:
                  minLength: 1
                  type: string
                type: array
                x-kubernetes-list-type: set
              displayName:
                description: DisplayName is the name that EVA shows. The default is
                  the id.
                maxLength: 512
                type: string
              id:
                description: ID is what EVA sends in X-Eva-Tenant-Id. It is case-sensitive,
                  and cannot change. The default is metadata.name. Of two McpTenants
                  of a server with one id, the older keeps it.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'an id travels in HTTP headers, so it holds only Latin
                    letters, digits and . _ : -; put other text in displayName'
                  rule: self.matches('^[A-Za-z0-9._:-]+$')
              limits:
                description: Limits override the server's, one by one.
                properties:
                  callsPerSecond:
                    description: CallsPerSecond is the rate of a tenant's calls in
                      each pod. By default there is no limit.
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  concurrentCalls:
                    description: ConcurrentCalls is the number of a tenant's calls
                      in flight in each pod. By default there is no limit.
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  concurrentJobs:
                    description: ConcurrentJobs is the number of a tenant's running
                      jobs; further ones are queued. By default there is no limit.
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  storage:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Storage is the total size of a tenant's stored files.
                      With a volume and several tenants, the default is half of the
                      volume; otherwise there is no limit.
                    maxLength: 32
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a size above zero, such as 500Mi or 5Gi
                      rule: 'type(self) == int ? self > 0 : self.matches(''^(0*[1-9][0-9]{0,17}([.][0-9]+)?|0?[.]0*[1-9][0-9]*)([KMGTP]i|[kMGTP])?$'')'
                type: object
              servers:
                description: Servers holds settings for one server only. Its values
                  and limits override those above one by one, its allowTools replaces
                  the list above, and its denyTools adds to it. A tenant's patterns
                  match prefixed names, and never the built-in tools.
                items:
                  description: ServerOverride holds a tenant's settings for one server.
                  properties:
                    allowTools:
                      description: 'AllowTools are patterns for the only tools that
                        may be listed and called; * stands for any run of characters.
                        Omit it to allow all: an empty list is refused.'
                      items:
                        minLength: 1
                        type: string
                      type: array
                      x-kubernetes-list-type: set
                      x-kubernetes-validations:
                      - message: 'an empty list is not read as all tools: remove allowTools
                          to allow all, or use denyTools: [''*''] to allow none'
                        rule: size(self) > 0
                    denyTools:
                      description: DenyTools are patterns for tools that may be neither
                        listed nor called. They win over allowTools.
                      items:
                        minLength: 1
                        type: string
                      type: array
                      x-kubernetes-list-type: set
                    limits:
                      description: Limits override the tenant's, one by one.
                      properties:
                        callsPerSecond:
                          description: CallsPerSecond is the rate of a tenant's calls
                            in each pod. By default there is no limit.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                        concurrentCalls:
                          description: ConcurrentCalls is the number of a tenant's
                            calls in flight in each pod. By default there is no limit.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                        concurrentJobs:
                          description: ConcurrentJobs is the number of a tenant's
                            running jobs; further ones are queued. By default there
                            is no limit.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                        storage:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Storage is the total size of a tenant's stored
                            files. With a volume and several tenants, the default
                            is half of the volume; otherwise there is no limit.
                          maxLength: 32
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a size above zero, such as 500Mi or 5Gi
                            rule: 'type(self) == int ? self > 0 : self.matches(''^(0*[1-9][0-9]{0,17}([.][0-9]+)?|0?[.]0*[1-9][0-9]*)([KMGTP]i|[kMGTP])?$'')'
                      type: object
                    name:
                      description: Name is the name of the McpServer. Naming it does
                        not make it select this tenant.
                      maxLength: 253
                      minLength: 1
                      type: string
                    values:
                      description: Values override the tenant's values of the same
                        names.
                      items:
                        description: Value is a named text that expressions can read.
                        properties:
                          name:
                            description: Name is the name under which expressions
                              read the value.
                            maxLength: 253
                            pattern: ^[A-Za-z0-9._-]+$
                            type: string
                          value:
                            description: Value is the text itself. It holds no expressions.
                            type: string
                          valueFrom:
                            description: ValueFrom reads the text from a Secret or
                              a ConfigMap, and follows its changes. While that is
                              missing, only the tools that need the value fail.
                            properties:
                              configMapKeyRef:
                                description: ConfigMapKeyRef is a key of a ConfigMap.
                                properties:
                                  key:
                                    description: Key is the key within the object.
                                    minLength: 1
                                    type: string
                                  name:
                                    description: Name is the name of the object, in
                                      this namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                    type: string
                                  optional:
                                    description: Optional is true if the absence of
                                      the object or the key is not a problem in itself.
                                    type: boolean
                                required:
                                - key
                                - name
                                type: object
                              secretKeyRef:
                                description: SecretKeyRef is a key of a Secret. Its
                                  text is masked in errors, logs, events and status.
                                  The Secrets that the operator generates cannot be
                                  named.
                                properties:
                                  key:
                                    description: Key is the key within the object.
                                    minLength: 1
                                    type: string
                                  name:
                                    description: Name is the name of the object, in
                                      this namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                    type: string
                                  optional:
                                    description: Optional is true if the absence of
                                      the object or the key is not a problem in itself.
                                    type: boolean
                                required:
                                - key
                                - name
                                type: object
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of secretKeyRef and configMapKeyRef
                              rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                        required:
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: set value or valueFrom, not both
                          rule: '!(has(self.value) && has(self.valueFrom))'
                      maxItems: 256
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                  required:
                  - name
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              suspended:
                description: Suspended takes the tenant out of the catalog, and ends
                  its sessions, calls, processes, jobs and links. Its files stay until
                  they expire.
                type: boolean
              values:
                description: Values are read by expressions as ${tenant.values.NAME}.
                  A server's pods receive only the values that its expressions name.
                items:
                  description: Value is a named text that expressions can read.
                  properties:
                    name:
                      description: Name is the name under which expressions read the
                        value.
                      maxLength: 253
                      pattern: ^[A-Za-z0-9._-]+$
                      type: string
                    value:
                      description: Value is the text itself. It holds no expressions.
                      type: string
                    valueFrom:
                      description: ValueFrom reads the text from a Secret or a ConfigMap,
                        and follows its changes. While that is missing, only the tools
                        that need the value fail.
                      properties:
                        configMapKeyRef:
                          description: ConfigMapKeyRef is a key of a ConfigMap.
                          properties:
                            key:
                              description: Key is the key within the object.
                              minLength: 1
                              type: string
                            name:
                              description: Name is the name of the object, in this
                                namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                            optional:
                              description: Optional is true if the absence of the
                                object or the key is not a problem in itself.
                              type: boolean
                          required:
                          - key
                          - name
                          type: object
                        secretKeyRef:
                          description: SecretKeyRef is a key of a Secret. Its text
                            is masked in errors, logs, events and status. The Secrets
                            that the operator generates cannot be named.
                          properties:
                            key:
                              description: Key is the key within the object.
                              minLength: 1
                              type: string
                            name:
                              description: Name is the name of the object, in this
                                namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                            optional:
                              description: Optional is true if the absence of the
                                object or the key is not a problem in itself.
                              type: boolean
                          required:
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretKeyRef and configMapKeyRef
                        rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set value or valueFrom, not both
                    rule: '!(has(self.value) && has(self.valueFrom))'
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              valuesFrom:
                description: ValuesFrom makes a value of each key of a Secret or ConfigMap.
                  A later entry wins over an earlier one, and values wins over them
                  all.
                items:
                  description: ValuesSource is a Secret or ConfigMap, each of whose
                    keys is a value.
                  properties:
                    configMapRef:
                      description: ConfigMapRef is a ConfigMap.
                      properties:
                        name:
                          description: Name is the name of the object, in this namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                        optional:
                          description: Optional is true if the object's absence is
                            not a problem in itself.
                          type: boolean
                      required:
                      - name
                      type: object
                    secretRef:
                      description: SecretRef is a Secret. Its texts are masked in
                        errors, logs, events and status.
                      properties:
                        name:
                          description: Name is the name of the object, in this namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                        optional:
                          description: Optional is true if the object's absence is
                            not a problem in itself.
                          type: boolean
                      required:
                      - name
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of secretRef and configMapRef
                    rule: has(self.secretRef) != has(self.configMapRef)
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status is what the operator last saw.
            properties:
              conditions:
                description: Conditions follow kstatus. Ready is true when the tenant
                  is as its spec asks on every server that selects it, also if it
                  is suspended or unused. Otherwise Stalled says what it needs.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition
                        transitioned from one status to another. This should be when
                        the underlying condition changed. If that is not known, then
                        using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating
                        details about the transition. This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation
                        that the condition was set based upon. For instance, if .metadata.generation
                        is currently 12, but the .status.conditions[x].observedGeneration
                        is 9, the condition is out of date with respect to the current
                        state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating
                        the reason for the condition's last transition. Producers
                        of specific condition types may define expected values and
                        meanings for this field, and whether the values are considered
                        a guaranteed API. The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              displayName:
                description: DisplayName is the effective name.
                type: string
              id:
                description: ID is the effective id.
                type: string
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              serverNames:
                description: ServerNames is their names on one line, for kubectl get.
                type: string
              servers:
                description: Servers are the servers that select this tenant.
                items:
                  description: TenantServerStatus is how a tenant is doing on one
                    server.
                  properties:
                    message:
                      description: Message says what is wrong on this server, and
                        what to do.
                      type: string
                    missingValues:
                      description: MissingValues are the values that the server's
                        expressions need and the tenant lacks. Only the tools that
                        need them fail.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: Name is the name of the McpServer.
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.id
          message: a tenant's id cannot change, because EVA keeps it; create another
            McpTenant
          rule: '(has(self.spec.id) ? self.spec.id : self.metadata.name) == (has(oldSelf.spec.id)
            ? oldSelf.spec.id : oldSelf.metadata.name)'
    served: true
    storage: true
    subresources:
      status: {}
