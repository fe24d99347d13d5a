package sqltests

import (
	"fmt"
	"os"
	"testing"

	. "dredge/lakefmt/laketest"
)

const uncheckedRetention = "SET spark.databricks.delta.retentionDurationCheck.enabled = false"

// failEachWrite runs statements on a copy of a lake once for each write that
// they make, failing that write in each way. It then starts the server again.
func failEachWrite(t *testing.T, setup, statements []string, check func(s *site, err error)) {
	template := newSite(t)
	for _, statement := range setup {
		template.root.must(statement)
	}
	original, failures := template.path("."), []Failure{Crashed, Refused, TimedOut, Full}
	if template.url != "" { // a bucket is slow, and adds only its old versions to what a folder shows
		failures = failures[:1]
	}
	for _, how := range failures {
		for n, reached := 0, true; reached && !t.Failed(); n++ {
			t.Run(fmt.Sprint(how, n), func(t *testing.T) {
				s := &site{T: t, lake: t.TempDir(), url: newURL(), state: template.state, memory: template.memory}
				s.edit(func(folder string) error { return os.CopyFS(folder, os.DirFS(original)) })
				s.start()
				s.disk.Fail(n, how)
				var err error
				for i := 0; i < len(statements) && err == nil; i++ {
					_, err = s.root.query(statements[i])
				}
				if reached = s.disk.Failed(); !reached && (err != nil || n == 0) {
					t.Fatalf("with no failure: %v", err)
				}
				s.restart()
				check(s, err)
				s.checkTables()
			})
		}
	}
}
