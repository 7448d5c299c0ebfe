version: "2"

run:
  build-tags: [e2e, bench, soak]
  tests: true

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, misspell, nolintlint, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      # Which of our packages each folder may import. A trailing $ means that package alone.
      rules:
        proto:
          list-mode: lax
          files: ["**/proto/**"]
          allow:
            - github.com/outrigger-autoscaler/outrigger/proto
          deny:
            - pkg: github.com/outrigger-autoscaler/outrigger
              desc: the protocols depend on nothing of ours
        contract:
          list-mode: lax
          files: ["**/providers/*.go", "!$test"]
          allow:
            - github.com/outrigger-autoscaler/outrigger/internal/overlay
          deny:
            - pkg: github.com/outrigger-autoscaler/outrigger
              desc: the back-end contract knows no back end, server or core
        fleet:
          list-mode: lax
          files: ["**/providers/fleet/**", "!$test"]
          allow:
            - github.com/outrigger-autoscaler/outrigger/internal
            - github.com/outrigger-autoscaler/outrigger/providers$
            - github.com/outrigger-autoscaler/outrigger/providers/fleet
          deny:
            - pkg: github.com/outrigger-autoscaler/outrigger
              desc: the fleet adapter knows only the contract
        aws:
          list-mode: lax
          files: ["**/providers/aws/**", "!$test"]
          allow:
            - github.com/outrigger-autoscaler/outrigger/internal
            - github.com/outrigger-autoscaler/outrigger/providers$
            - github.com/outrigger-autoscaler/outrigger/providers/fleet
            - github.com/outrigger-autoscaler/outrigger/providers/aws
          deny:
            - pkg: github.com/outrigger-autoscaler/outrigger
              desc: a back end knows only the contract and the fleet adapter
        ovirt:
          list-mode: lax
          files: ["**/providers/ovirt/**", "!$test"]
          allow:
            - github.com/outrigger-autoscaler/outrigger/internal
            - github.com/outrigger-autoscaler/outrigger/providers$
            - github.com/outrigger-autoscaler/outrigger/providers/fleet
            - github.com/outrigger-autoscaler/outrigger/providers/ovirt
          deny:
            - pkg: github.com/outrigger-autoscaler/outrigger
              desc: a back end knows only the contract and the fleet adapter
        baremetal:
          list-mode: lax
          files: ["**/providers/baremetal/**", "!$test"]
          allow:
            - github.com/outrigger-autoscaler/outrigger/internal
            - github.com/outrigger-autoscaler/outrigger/providers$
            - github.com/outrigger-autoscaler/outrigger/providers/fleet
            - github.com/outrigger-autoscaler/outrigger/providers/baremetal
          deny:
            - pkg: github.com/outrigger-autoscaler/outrigger
              desc: a back end knows only the contract and the fleet adapter
        machineset:
          list-mode: lax
          files: ["**/providers/machineset/**", "!$test"]
          allow:
            - github.com/outrigger-autoscaler/outrigger/internal
            - github.com/outrigger-autoscaler/outrigger/providers$
            - github.com/outrigger-autoscaler/outrigger/providers/fleet
            - github.com/outrigger-autoscaler/outrigger/providers/machineset
          deny:
            - pkg: github.com/outrigger-autoscaler/outrigger
              desc: a back end knows only the contract and the fleet adapter
        provider-tests:
          list-mode: lax
          files: ["**/providers/**_test.go"]
          allow:
            - github.com/outrigger-autoscaler/outrigger/proto
            - github.com/outrigger-autoscaler/outrigger/providers
            - github.com/outrigger-autoscaler/outrigger/server
          deny:
            - pkg: github.com/outrigger-autoscaler/outrigger
              desc: the tests of a back end add only the server, for the conformance suite
        server:
          list-mode: lax
          files: ["**/server/**"]
          allow:
            - github.com/outrigger-autoscaler/outrigger/proto
            - github.com/outrigger-autoscaler/outrigger/internal
            - github.com/outrigger-autoscaler/outrigger/providers$
            - github.com/outrigger-autoscaler/outrigger/server
          deny:
            - pkg: github.com/outrigger-autoscaler/outrigger
              desc: the server knows back ends only by their contract
        core:
          list-mode: lax
          files: ["**/core/**"]
          allow:
            - github.com/outrigger-autoscaler/outrigger/proto
            - github.com/outrigger-autoscaler/outrigger/core
            - github.com/outrigger-autoscaler/outrigger/internal
          deny:
            - pkg: github.com/outrigger-autoscaler/outrigger
              desc: the core knows providers only over gRPC
        sidecar:
          list-mode: lax
          files: ["**/cmd/outrigger/**", "**/proto/**", "**/providers/**", "**/server/**"]
          deny:
            - pkg: github.com/outrigger-autoscaler/outrigger/core
              desc: outrigger is the small sidecar and must not link the scheduler
            - pkg: k8s.io/kubernetes
              desc: outrigger is the small sidecar and must not link the scheduler
            - pkg: k8s.io/kube-scheduler
              desc: outrigger is the small sidecar and must not link the scheduler
            - pkg: sigs.k8s.io/cluster-autoscaler
              desc: outrigger is the small sidecar and must not link the scheduler

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
