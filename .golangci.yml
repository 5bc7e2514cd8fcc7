version: "2"

run:
  build-tags: [interop, e2e, bench, cluster]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [evamcp.dev/operator]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - funlen
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nestif
    - nilnesserr
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      # Nothing can be done when these fail. Closing a written file is not among them.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (io.ReadSeekCloser).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*os.Root).Close
    funlen:
      lines: -1 # a table of test cases is long but simple
      statements: 40
    gocognit:
      min-complexity: 25
    revive:
      enable-default-rules: true
      rules:
        - {name: exported, disabled: true} # a comment that only repeats the name is noise
        - {name: context-as-argument, arguments: [{allowTypesBefore: "*testing.T,*testing.B,testing.TB"}]}
        - {name: file-length-limit, arguments: [{max: 450}]}
        - {name: early-return}
        - {name: use-any}
    usetesting:
      context-background: false # clean-up runs after the test's context has ended
    # A package imports only from the layers before its own.
    depguard:
      rules:
        data-plane:
          files: ["${base-path}/runtime/**", "${base-path}/cmd/runtime/**", "!$test"]
          deny:
            - {pkg: evamcp.dev/operator/api, desc: the runtime's whole input is the snapshot}
            - {pkg: evamcp.dev/operator/internal, desc: the runtime's whole input is the snapshot}
            - {pkg: sigs.k8s.io/controller-runtime, desc: the runtime must stay light}
            - {pkg: k8s.io/client-go/kubernetes, desc: the runtime must stay light}
        primitives:
          files: ["${base-path}/runtime/{wire,seal,toolrule,layout}/**", "!$test"]
          list-mode: lax
          deny:
            - &higher {pkg: evamcp.dev/operator/, desc: it is in a higher layer}
          allow:
            - evamcp.dev/operator/runtime/wire
            - evamcp.dev/operator/runtime/seal
            - evamcp.dev/operator/runtime/layout
        model:
          files: ["${base-path}/runtime/{snapshot,tenant,source,observe,expr}/**", "!$test"]
          deny:
            - {<<: *higher, pkg: evamcp.dev/operator/runtime/sandbox}
            - {<<: *higher, pkg: evamcp.dev/operator/runtime/filestore}
            - {<<: *higher, pkg: evamcp.dev/operator/runtime/link}
            - {<<: *higher, pkg: evamcp.dev/operator/runtime/job}
            - {<<: *higher, pkg: evamcp.dev/operator/runtime/backend}
        below-sources:
          files: ["${base-path}/runtime/{snapshot,tenant,source,observe,expr,sandbox,filestore,link,job,backend}/**", "!$test"]
          deny:
            - {<<: *higher, pkg: evamcp.dev/operator/runtime/tool$}
            - {<<: *higher, pkg: evamcp.dev/operator/runtime/upstream}
        below-gateway:
          files: ["${base-path}/runtime/**", "!${base-path}/runtime/{gateway,peer,transport,app}/**", "!$test"]
          deny:
            - {<<: *higher, pkg: evamcp.dev/operator/runtime/gateway}
            - {<<: *higher, pkg: evamcp.dev/operator/runtime/peer}
            - {<<: *higher, pkg: evamcp.dev/operator/runtime/transport}
            - {<<: *higher, pkg: evamcp.dev/operator/runtime/app}
        api:
          files: ["${base-path}/api/**", "!$test"]
          deny:
            - {<<: *higher, pkg: evamcp.dev/operator/internal}
        pure:
          files: ["${base-path}/internal/{compile,render,manifest,openapi}/**", "!$test"]
          deny:
            - {<<: *higher, pkg: evamcp.dev/operator/internal/controller}
            - {<<: *higher, pkg: evamcp.dev/operator/internal/cli}
