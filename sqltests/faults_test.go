package sqltests

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/vitess/go/sqltypes"

	"dredge/lakefmt/delta/admin"
	. "dredge/lakefmt/laketest"
	"dredge/server"
)

// A process is an engine with no server, so that the only calls to storage are its statements'.
type process struct {
	engine *server.Engine
	local  *server.Local
	lines  []string
}

func (*process) Columns([]string) error { return nil }
func (*process) Affected(uint64) error  { return nil }

func (p *process) Row(values []sqltypes.Value) error {
	p.lines = append(p.lines, fmt.Sprint(values))
	return nil
}

// boot runs a function in a new process, which then ends with no chance to tidy up.
func boot(disk *Disk, state string, run func(*process) error) error {
	engine, err := server.Open(context.Background(), server.Config{Lake: disk, State: state, Memory: 1 << 30})
	if err != nil {
		return err
	}
	return run(&process{engine: engine, local: engine.Local()})
}

func (p *process) run(script string) error {
	for statement := range strings.SplitSeq(uncheckedRetention+"; "+script, "; ") {
		if err := p.local.Run(context.Background(), statement, p); err != nil {
			return err
		}
	}
	return nil
}

// contents spells the lake's definitions and rows, or only one query's, and any problem that dredge check finds.
func (p *process) contents(only string) (string, error) {
	ctx := context.Background()
	err := p.run(cmp.Or(only, "SHOW DATABASES; SHOW FULL TABLES; SELECT * FROM dredge.tags ORDER BY 1, 2, 3, 4; SELECT table_name, rule FROM dredge.retention ORDER BY 1; SELECT event_name FROM information_schema.events"))
	tables := Must(p.engine.Lake().All(ctx))
	for i := 0; i < len(tables) && err == nil && only == ""; i++ {
		err = p.run(fmt.Sprintf("DESCRIBE %s; SELECT * FROM %[1]s ORDER BY 1, 2", "delta.`"+tables[i].Dir+"`"))
	}
	for _, table := range append(tables, Must(p.engine.Lake().SystemTables(ctx))...) {
		p.lines = append(p.lines, Must(admin.Check(ctx, table))...)
	}
	return strings.Join(p.lines, "\n"), err
}

const faultSetup = `CREATE TABLE a (id INT, name STRING, day DATE) PARTITIONED BY (day) TBLPROPERTIES ('delta.checkpointInterval' = '2', 'delta.enableChangeDataFeed' = 'true'); ` +
	`INSERT INTO a VALUES (1, 'Crashaw', '2020-01-01'), (2, 'Ann', '2020-01-01'), (3, 'Bo', '2999-01-01'); ` +
	`ALTER TABLE a ALTER COLUMN name SET TAGS ('identifier' = 'name'); INSERT INTO a VALUES (4, 'Cy', '2020-01-01'); ALTER TABLE a SET RETENTION 1 YEAR ON day; ` +
	`CREATE TABLE b AS SELECT id, day FROM a; CREATE DATABASE empty; CREATE TABLE plain AS SELECT 1 AS id, 2 AS n`

// A write is a script that is whole or absent after any fault. If it purges, running it again must finish that.
type write struct {
	before, script string
	purges         bool
	// noCommit is set if it has none whose outcome it could look up, so an error says nothing of that.
	noCommit bool
	// holds is for a script of several commits: a query whose answer none of them may change.
	holds string
}

var writes = map[string]write{
	"insert":       {script: "INSERT INTO a VALUES (5, 'Di', '2020-01-01'), (6, 'Ed', '2021-01-01')"},
	"overwrite":    {script: "INSERT OVERWRITE b SELECT id + 1, day FROM a"},
	"delete":       {script: "DELETE FROM a WHERE id IN (SELECT id FROM b WHERE id % 2 = 1)"},
	"update":       {script: "UPDATE a SET name = 'x', day = IF(id = 1, '2021-01-01', day) WHERE id < 4"},
	"merge":        {script: "MERGE INTO a USING (SELECT id * 2 AS id FROM b) s ON a.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)"},
	"truncate":     {script: "TRUNCATE a"},
	"copy":         {script: "COPY INTO b FROM 'landing/b.csv' FILEFORMAT = CSV"},
	"create":       {script: "CREATE TABLE c PARTITIONED BY (day) AS SELECT * FROM a"},
	"replace":      {script: "CREATE OR REPLACE TABLE b AS SELECT name, id FROM a"},
	"convert":      {script: "CONVERT TO DELTA parquet.`landing/files`"},
	"alter":        {script: "ALTER TABLE a ADD COLUMN more INT"},
	"constraint":   {script: "ALTER TABLE b ADD CONSTRAINT small CHECK (id < 9)"},
	"tag":          {script: "ALTER TABLE b ALTER COLUMN id SET TAGS ('pii' = 'id')"},
	"optimize":     {script: "OPTIMIZE a ZORDER BY (id)"},
	"reorg":        {before: "ALTER TABLE b SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name'); ALTER TABLE b ADD COLUMN n INT; ALTER TABLE b DROP COLUMN day", script: "REORG TABLE b APPLY (PURGE)"},
	"restore":      {script: "RESTORE a TO VERSION AS OF 1"},
	"shallow":      {script: "CREATE TABLE c SHALLOW CLONE a"},
	"deep":         {script: "CREATE TABLE c DEEP CLONE a"},
	"drop":         {script: "DROP TABLE a"},
	"database":     {script: "CREATE DATABASE other", noCommit: true},
	"dropdatabase": {script: "DROP DATABASE empty", noCommit: true},
	"view":         {script: "CREATE VIEW v AS SELECT id FROM a"},
	"event":        {script: "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO VACUUM a"},
	"zone":         {script: "CREATE RAW ZONE z LOCATION 'landing' RETENTION 9 DAYS"},
	"transaction":  {script: "BEGIN; DELETE FROM a WHERE id = 1; DELETE FROM b WHERE id = 1; INSERT INTO b VALUES (9, NULL); COMMIT"},
	"vacuum":       {before: "DELETE FROM a WHERE id = 1", script: "VACUUM a RETAIN 0 HOURS", purges: true},
	"retention":    {script: "ENFORCE RETENTION FOR a RETAIN 0 HOURS", purges: true},
	"erase":        {script: "ERASE SUBJECT name = 'Crashaw' REQUEST 'r' RETAIN 0 HOURS", purges: true},
	"pseudonymize": {
		before: "CREATE TABLE c AS SELECT 'Zed' AS name; PSEUDONYMIZE TABLE c (name) BY name INTO vault RETAIN 0 HOURS",
		script: "PSEUDONYMIZE TABLE a (name) BY name INTO vault RETAIN 0 HOURS", purges: true,
		holds: "SELECT id, coalesce(vault.name, a.name) FROM a LEFT JOIN vault ON a.name = token ORDER BY id",
	},
	"erasefrom": {script: "ERASE FROM a WHERE id = 1 REQUEST 'r' RETAIN 0 HOURS", purges: true},
}

// TestEveryCallFails fails each of a statement's calls to storage in turn, in each way, then crashes, and fails again while recovering.
func TestEveryCallFails(t *testing.T) {
	for name, w := range writes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFaults(t, w)
			for _, how := range []Failure{Refused, TimedOut, Short, Full, NoRoom, Crashed, Unreadable} {
				for n := 0; f.try(n, how) && !t.Failed(); n++ {
					f.tried++
				}
			}
			if t.Log(f.tried, "faults"); f.tried == 0 {
				t.Error("nothing was made to fail")
			}
		})
	}
}

type faults struct {
	*testing.T
	write
	rng           *rand.Rand
	state         string
	files         map[string][]byte
	before, after string
	tried         int
}

func newFaults(t *testing.T, w write) *faults {
	f := &faults{T: t, write: w, rng: Seeded(0), state: t.TempDir()}
	lake := NewVolatile(map[string][]byte{"landing/b.csv": []byte("id,day\n7,2020-01-01\n")})
	Check(f.run(lake, faultSetup+"; "+w.before))
	for key, data := range Files(lake) {
		if strings.HasPrefix(key, "plain/part") {
			Check(lake.Put(t.Context(), "landing/files/0.parquet", data))
		}
	}
	f.files, f.before = Files(lake), Must(f.contents(lake))
	Check(f.run(lake, w.script))
	f.after = Must(f.contents(lake))
	return f
}

func (f *faults) run(lake *Volatile, script string) error {
	return boot(&Disk{Store: lake}, f.state, func(p *process) error { return p.run(script) })
}

func (f *faults) contents(lake *Volatile) (text string, err error) {
	err = boot(&Disk{Store: lake}, f.state, func(p *process) (err error) {
		text, err = p.contents(f.holds)
		return err
	})
	return text, err
}

// try reports whether the statement got as far as the fault.
func (f *faults) try(n int, how Failure) bool {
	lake := NewVolatile(f.files)
	disk, again := &Disk{Store: lake}, &Disk{Store: lake}
	var answer string
	err := boot(disk, f.state, func(p *process) error {
		disk.Fail(n, how)
		defer func() { answer = strings.Join(p.lines, "\n") }()
		return p.run(f.script)
	})
	lake.Crash(f.rng)
	again.Fail(f.rng.IntN(6), Pick(f.rng, how, Crashed))
	_ = boot(again, f.state, func(p *process) error { return p.run(map[bool]string{true: "FINISH ERASURES"}[f.purges]) }) // it may fail
	lake.Crash(f.rng)

	allowed := []string{f.after}
	if strings.Contains(answer, "blocked") { // an erasure that says so has not claimed to be done
		allowed = append(allowed, f.before)
	} else if err != nil {
		if allowed = []string{f.before}; f.purges || f.noCommit || strings.Contains(err.Error(), "unknown") {
			allowed = append(allowed, f.after)
		}
	}
	if found, readErr := f.contents(lake); readErr != nil || !slices.Contains(allowed, found) {
		f.Errorf("%s %d: after %v, the lake has %v\n%s\nand not\n%s", how, n, err, readErr, found, allowed[0])
	}
	if err != nil && strings.HasPrefix(f.script, "CREATE TABLE") {
		if err := f.run(lake, strings.Replace(f.script, "CREATE", "CREATE OR REPLACE", 1)); err != nil {
			f.Errorf("%s %d: what is left is in the way: %v", how, n, err)
		}
	}
	if isRequest := strings.HasPrefix(f.script, "ERASE") || strings.HasPrefix(f.script, "PSEUDONYMIZE"); f.purges {
		f.wantPurged(lake, fmt.Sprint(how, " ", n), err != nil || isRequest && !strings.Contains(answer, "complete"))
	}
	return disk.Failed()
}

func (f *faults) wantPurged(lake *Volatile, fault string, isUnfinished bool) {
	if isUnfinished {
		if err := f.run(lake, f.script+"; FINISH ERASURES"); err != nil {
			f.Errorf("%s: running it again: %v", fault, err)
		}
	}
	for key, data := range Files(lake) {
		if fileHolds(data, "Crashaw") && !strings.HasPrefix(key, "vault/") {
			f.Errorf("%s: %s still holds the person", fault, key)
		}
	}
}

func TestPanicEndsOnlyItsStatement(t *testing.T) {
	s := newLocalSite(t)
	s.root.all(strings.Split(faultSetup, "; ")...)
	for _, statement := range []string{"SELECT * FROM a JOIN b USING (id)", "SELECT rank() OVER (ORDER BY id) FROM a", "EXPLAIN DELETE FROM a WHERE id IN (SELECT id FROM b)", "FIND SUBJECT name = 'Bo'"} {
		for n, reached := 0, true; reached; n++ {
			// The server's own loops must outlive a panic too, and may take the one that was meant for the statement.
			s.disk.Fail(n, Panicked)
			_, err := s.root.query(statement)
			if reached = s.disk.Failed(); err != nil && codeOf(err) == 0 {
				t.Fatalf("%s, call %d: %v", statement, n, err)
			}
			s.disk.Fail(0, "")
			s.root.want("SELECT count(*) FROM a WHERE id > 1", "3")
		}
	}
}
