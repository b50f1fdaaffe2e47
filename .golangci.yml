version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - misspell
    - nilnesserr
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      # A bufio.Writer keeps its first error for Flush.
      exclude-functions: [(*bufio.Writer).Write, (*bufio.Writer).WriteByte, (*bufio.Writer).WriteString]
    staticcheck:
      checks: [all, -QF*, -ST1000, -ST1003, -ST1020, -ST1021, -ST1022]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        parser:
          files: ["$all", "!**/core/pgsql/**"]
          deny:
            - pkg: github.com/pganalyze/pg_query_go
              desc: only core/pgsql imports the parser
        core:
          files: ["${config-path}/core/**"]
          deny:
            - { pkg: example.com/retrofit/cmd, desc: &direction "imports point one way, cmd to tui to views to core" }
            - { pkg: example.com/retrofit/tui, desc: *direction }
            - { pkg: example.com/retrofit/views, desc: *direction }
            - { pkg: example.com/retrofit/keymap, desc: *direction }
            - { pkg: github.com/charmbracelet, desc: &terminal "the engine knows no terminal" }
            - { pkg: github.com/muesli, desc: *terminal }
            - { pkg: github.com/spf13/cobra, desc: *terminal }
        views:
          files: ["${config-path}/views/**", "${config-path}/keymap/**"]
          deny:
            - { pkg: example.com/retrofit/cmd, desc: *direction }
            - { pkg: example.com/retrofit/tui, desc: *direction }
        tui:
          files: ["${config-path}/tui/**"]
          deny:
            - { pkg: example.com/retrofit/cmd, desc: *direction }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
