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
    - exhaustive
    - gocheckcompilerdirectives
    - misspell
    - nilnesserr
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
    rules:
      # Only switches on schema.Kind must be exhaustive.
      - { linters: [exhaustive], text: 'switch of type ([^s]|s[^c]|schema\.[^K])' }
  settings:
    errcheck:
      # A bufio.Writer keeps its first error for Flush.
      exclude-functions: [(*bufio.Writer).Write, (*bufio.Writer).WriteByte, (*bufio.Writer).WriteString]
    staticcheck:
      checks: [all, -QF*, -ST1000, -ST1003, -ST1020, -ST1021, -ST1022]
    exhaustive:
      default-signifies-exhaustive: true
      ignore-enum-members: 'schema\.(Any.*|ClassNames|TypeNames)$' # sets of kinds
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
        unsafe:
          files: ["$all", "!**/core/pgsql/syntax/**"]
          deny:
            - { pkg: unsafe, desc: only core/pgsql/syntax uses unsafe }
        # Each layer of the engine names the layers that it may import. Tests may import any.
        base:
          files: ["${config-path}/core/base/**", "!$test"]
          list-mode: lax
          allow: [&base example.com/retrofit/core/base]
          deny: &others [{ pkg: example.com/retrofit/core, desc: see the layers in docs/architecture.md }]
        project:
          files: ["${config-path}/core/project/**", "!$test"]
          list-mode: lax
          allow: [&project example.com/retrofit/core/project, *base]
          deny: *others
        oplog:
          files: ["${config-path}/core/oplog/**", "!$test"]
          list-mode: lax
          allow: [&oplog example.com/retrofit/core/oplog, *base]
          deny: *others
        schema:
          files: ["${config-path}/core/schema/**", "!$test"]
          list-mode: lax
          allow: [&schema example.com/retrofit/core/schema, *base]
          deny: *others
        pgsql:
          files: ["${config-path}/core/pgsql/**", "!$test"]
          list-mode: lax
          allow: [&pgsql example.com/retrofit/core/pgsql, *base, *schema]
          deny: *others
        server:
          files: ["${config-path}/core/server/**", "!$test"]
          list-mode: lax
          allow: [&server example.com/retrofit/core/server, *base, *pgsql]
          deny: *others
        ops:
          files: ["${config-path}/core/ops/**", "!$test"]
          list-mode: lax
          allow: [&ops example.com/retrofit/core/ops, *base, *oplog, *schema, *pgsql]
          deny: *others
        history:
          files: ["${config-path}/core/history/**", "!$test"]
          list-mode: lax
          allow: [&history example.com/retrofit/core/history, *base, *project, *oplog, *schema, *pgsql, *ops]
          deny: *others
        emit:
          files: ["${config-path}/core/emit/**", "!$test"]
          list-mode: lax
          allow: [&emit example.com/retrofit/core/emit, *base, *oplog, *schema, *pgsql, *server, *ops, *history]
          deny: *others
        # The ledger outlives the ops that wrote it, so it knows no operator and no history.
        ledger:
          files: ["${config-path}/core/emit/ledger/**", "!$test"]
          list-mode: lax
          allow: [*base, *oplog, *pgsql]
          deny: *others
        data:
          files: ["${config-path}/core/data/**", "!$test"]
          list-mode: lax
          allow: [&data example.com/retrofit/core/data, *base, *project, *oplog, *schema, *pgsql, *ops, *history, *emit]
          deny: *others
        drift:
          files: ["${config-path}/core/drift/**", "!$test"]
          list-mode: lax
          allow: [&drift example.com/retrofit/core/drift, *base, *oplog, *schema, *pgsql, *ops, *history, *emit]
          deny: *others
        ingest:
          files: ["${config-path}/core/ingest/**", "!$test"]
          list-mode: lax
          allow: [&ingest example.com/retrofit/core/ingest, *base, *oplog, *schema, *pgsql, *server, *ops, *history, *emit, *data, *drift]
          deny: *others
        code:
          files: ["${config-path}/core/code/**", "!$test"]
          list-mode: lax
          allow: [&code example.com/retrofit/core/code, *base, *schema, *pgsql, *ops, *history]
          deny: *others
        model:
          files: ["${config-path}/core/model/**", "!$test"]
          list-mode: lax
          allow: [&model example.com/retrofit/core/model, *base, *oplog, *schema, *pgsql, *history]
          deny: *others

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
