version: "2"

run:
  build-tags: [gms_pure_go]
  timeout: 10m

formatters:
  enable: [goimports]
  settings:
    goimports:
      local-prefixes: [dredge]

linters:
  enable: [depguard, errorlint, misspell, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      checks: [all, -QF1001, -QF1002, -ST1000, -ST1003]
      dot-import-whitelist: [dredge/lakefmt/laketest]
    depguard:
      # Imports run one way: cmd, server, privacy, exec, catalog, lakefmt, internal.
      rules:
        internal:
          files: ["**/internal/**"]
          deny:
            - pkg: dredge/lakefmt
        lakefmt:
          files: ["**/internal/**", "**/lakefmt/**"]
          deny:
            - pkg: dredge/catalog
        catalog:
          files: ["**/internal/**", "**/lakefmt/**", "**/catalog/**"]
          deny:
            - pkg: dredge/exec
        exec:
          files: ["**/internal/**", "**/lakefmt/**", "**/catalog/**", "**/exec/**"]
          deny:
            - pkg: dredge/privacy
        privacy:
          files: ["**/internal/**", "**/lakefmt/**", "**/catalog/**", "**/exec/**", "**/privacy/**"]
          deny:
            - pkg: dredge/server
            - pkg: github.com/dolthub
              desc: only the server knows SQL
        server:
          files: ["**/server/**"]
          deny:
            - pkg: dredge/lakefmt/parquet
              desc: the server knows tables, and no file format
        engine:
          files: ["**/server/engine/**", "**/server/state/**"]
          deny:
            - pkg: github.com/dolthub
              desc: every door comes in here, so it knows no protocol and no SQL
            - pkg: dredge/server/dialect
            - pkg: dredge/server/session
        auth:
          files: ["**/server/auth/**"]
          deny:
            - pkg: dredge/server/engine
            - pkg: dredge/server/dialect
            - pkg: github.com/dolthub/vitess/go/vt/sqlparser
