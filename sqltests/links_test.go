package sqltests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "dredge/lakefmt/laketest"
)

// newLinkedSite has the table db.v2, and the link db/current to it.
func newLinkedSite(t *testing.T) *site {
	s := newLocalSite(t)
	s.root.all(uncheckedRetention, "CREATE DATABASE db", "CREATE TABLE db.v2 (id INT, name STRING, p INT) PARTITIONED BY (p)",
		"INSERT INTO db.v2 VALUES (1, 'Crashaw', 1), (2, 'Ann', 2)")
	s.link("db/current", "v2")
	return s
}

func (s *site) link(key, target string) {
	Check(os.MkdirAll(filepath.Dir(s.path(key)), 0o777))
	Check(os.Symlink(target, s.path(key)))
}

const firstCommit = "/_delta_log/00000000000000000000.json"

// cloneByHand makes the shallow clone of db.v2 that another engine would, which knows its folder by another name.
func (s *site) cloneByHand(dir, knownAs string) {
	s.root.must("CREATE TABLE model SHALLOW CLONE db.v2")
	commit := string(Must(os.ReadFile(s.path("model" + firstCommit))))
	s.root.must("DROP TABLE model")
	s.write(dir+firstCommit, strings.ReplaceAll(commit, s.path("db/v2"), knownAs))
}

func TestDropNeverFollowsALink(t *testing.T) {
	s := newLinkedSite(t)
	s.link("old", "db")
	s.link("other/t", "../db/v2")
	for _, statement := range []string{"DROP TABLE db.current", "DROP TABLE delta.`old/v2`"} {
		s.root.wantError(statement, 1210, "through a link to the table db/v2")
	}
	s.root.wantError("DROP DATABASE other CASCADE", 1210, "still holds t")
	s.root.wantError("DROP DATABASE old CASCADE", 1049, "")
	s.write("_dredge/_intents/1.json", fmt.Sprintf(`{"format":1,"drop":{"table":"db/current","id":%q}}`,
		Must(s.engine.Lake().At("db/v2").Latest(t.Context())).Metadata.ID))
	s.restart()
	s.root.want("SELECT name FROM db.current ORDER BY id", "Crashaw", "Ann")
}

func TestClonesAreGuardedUnderEveryName(t *testing.T) {
	for name, makeClone := range map[string]func(*site) string{
		"of the table": func(s *site) string {
			s.root.must("CREATE TABLE c SHALLOW CLONE db.v2")
			return "c"
		},
		"through the link": func(s *site) string {
			s.cloneByHand("c", s.path("db/current"))
			return "c"
		},
		"through a link to the lake": func(s *site) string {
			alias := filepath.Join(s.TempDir(), "alias")
			Check(os.Symlink(s.lake, alias))
			s.cloneByHand("c", alias+"/db/v2")
			return "c"
		},
		"inside the table": func(s *site) string {
			s.cloneByHand("db/v2/backup", s.path("db/v2"))
			return "db/v2/backup"
		},
		"of links": func(s *site) string {
			s.cloneByHand("c", s.path("c"))
			s.link("c/p=1", "../db/v2/p=1")
			file := filepath.Base(s.glob("db/v2/p=2/*.parquet")[0])
			s.link("c/p=2/"+file, "../../db/v2/p=2/"+file)
			return "c"
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLinkedSite(t)
			clone := makeClone(s)
			s.root.wantError("DROP TABLE db.v2", 1210, "its clone "+clone)
			s.root.all("CREATE OR REPLACE TABLE db.current AS SELECT 3 AS id", "VACUUM db.current RETAIN 0 HOURS", "VACUUM db.v2 RETAIN 0 HOURS")
			s.root.want("SELECT name FROM delta.`"+clone+"` ORDER BY id", "Crashaw", "Ann")
		})
	}
}

func TestDamagedCloneKeepsItsFiles(t *testing.T) {
	s := newLinkedSite(t)
	s.root.must("CREATE TABLE c SHALLOW CLONE db.v2")
	damaged := "c/_delta_log/00000000000000000001.json"
	s.write(damaged, "{")
	s.root.wantError("DROP TABLE db.v2", 1210, "its clone c")
	s.root.all("TRUNCATE db.v2", "VACUUM db.v2 RETAIN 0 HOURS")
	s.remove(damaged)
	s.root.want("SELECT name FROM c ORDER BY id", "Crashaw", "Ann")
}

func TestCloneOutlivesTheLinkThatItWasMadeThrough(t *testing.T) {
	s := newLinkedSite(t)
	s.root.wantError("CREATE OR REPLACE TABLE db.current SHALLOW CLONE db.v2", 1210, "onto itself")
	s.root.must("CREATE TABLE c SHALLOW CLONE db.current")
	s.remove("db/current")
	s.root.want("SELECT name FROM c ORDER BY id", "Crashaw", "Ann")
}

func TestVacuumKnowsLiveFilesBehindLinks(t *testing.T) {
	s := newLinkedSite(t)
	Check(os.Rename(s.path("db/v2/p=1"), s.path("db/v2/moved")))
	s.link("db/v2/p=1", "moved")
	Check(os.Rename(s.path("db/v2/p=2"), s.path("archive")))
	s.link("db/v2/p=2", "../../archive")
	s.root.must("VACUUM db.current RETAIN 0 HOURS")
	s.root.want("SELECT name FROM db.v2 ORDER BY id", "Crashaw", "Ann")
	s.root.must("TRUNCATE db.v2")
	s.root.want("VACUUM db.current RETAIN 0 HOURS",
		"deleted | db/v2/moved/...", "total | db/v2 | ...", "log cut | ...", "remains | db/v2 | NULL | 1 removed files are behind symbolic links...")
}

func TestLinksLeadIntoNoTable(t *testing.T) {
	s := newLinkedSite(t)
	s.root.must("CREATE RAW ZONE kept LOCATION 'contracts' RETENTION FOREVER")
	s.link("part", "db/v2/p=1")
	s.link("system", "_dredge/raw_zones")
	s.link("papers", "contracts")
	s.root.wantError("CREATE RAW ZONE z LOCATION 'part' RETENTION 1 DAYS", 1210, "inside table db/v2")
	s.root.wantError("CREATE RAW ZONE z LOCATION 'papers' RETENTION 1 DAYS", 1210, "overlaps raw zone kept")
	s.root.wantError("CREATE TABLE delta.`part/t` (id INT)", 1210, "inside table db/v2")
	s.root.wantError("CONVERT TO DELTA parquet.`part`", 1210, "inside table db/v2")
	s.root.wantError("SELECT * FROM parquet.`part`", 1210, "inside table db/v2")
	for _, statement := range []string{"CREATE RAW ZONE z LOCATION 'system' RETENTION 1 DAYS", "DELETE FROM main.`system`", "DROP TABLE delta.`system`"} {
		s.root.wantError(statement, 1142, "reserved")
	}

	// The zone comes first, and the link later.
	s.root.must("CREATE RAW ZONE landing LOCATION 'landing' RETENTION 1 DAYS")
	s.write("contracts/a.pdf", "signed")
	files := append(s.glob("db/v2/p=1/*"), s.path("contracts/a.pdf"))
	for _, target := range []string{"db/v2/p=1", "contracts"} {
		s.remove("landing")
		s.link("landing", target)
		for _, file := range files {
			Check(os.Chtimes(file, time.Time{}, time.Now().AddDate(-1, 0, 0)))
		}
		s.root.wantError("ENFORCE RETENTION FOR RAW ZONE landing", 1210, "overlap")
	}
}

func TestErasureCountsALinkedTableOnce(t *testing.T) {
	for statement, action := range map[string]string{
		"ERASE SUBJECT name = 'Crashaw' REQUEST 'r' RETAIN 0 HOURS":                 "delete",
		"ERASE FROM db.current WHERE id = 1 REQUEST 'r' RETAIN 0 HOURS":             "delete",
		"PSEUDONYMIZE TABLE db.current (name) BY name INTO db.vault RETAIN 0 HOURS": "purge",
	} {
		s := newLinkedSite(t)
		s.root.must("ALTER TABLE db.v2 ALTER COLUMN name SET TAGS ('identifier' = 'name')")
		answer := strings.Join(s.root.rows(statement), "\n")
		if strings.Count(answer, "| complete | "+action+" | db/v2 |") != 1 || strings.Contains(answer, "db/current") {
			t.Errorf("%s answers\n%s", statement, answer)
		}
		if found := holders("Crashaw", s.path("db/v2")); found != nil {
			t.Errorf("%s leaves %v", statement, found)
		}
	}
}
