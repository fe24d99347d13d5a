package sqltests

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	. "dredge/lakefmt/laketest"
)

func TestScripts(t *testing.T) {
	for _, name := range Must(filepath.Glob("scripts/*.sql")) {
		ways := []string{"text", "prepared", "slow", "workers"}
		if mySQLAddress != "" && strings.HasPrefix(filepath.Base(name), "mysql_") {
			ways = append(ways, "MySQL")
		}
		for _, way := range ways {
			t.Run(strings.TrimSuffix(filepath.Base(name), ".sql")+"/"+way, func(t *testing.T) {
				s := &script{site: newSite(t), name: name, way: way, lines: strings.Split(string(Must(os.ReadFile(name))), "\n"), clients: map[string]*client{}}
				s.switchTo("root", "")
				s.run()
				s.checkTables()
			})
		}
	}
}

type script struct {
	*site
	name, way string
	lines     []string
	at        int
	clients   map[string]*client
	current   string
}

func (s *script) switchTo(name, password string) {
	if s.current = name; s.clients[name] != nil {
		return
	}
	user, own := name, password
	if password == "" {
		user, own = "root", rootPassword
	}
	var c *client
	if s.way == "MySQL" {
		c = s.mySQL(user, password)
	} else {
		c = s.connect(user, own)
	}
	if s.clients[name], c.prepares = c, s.way == "prepared"; s.way == "slow" {
		c.must("SET dredge_pruning = 0, dredge_page_copy = 0, dredge_vectorized = 0")
	} else if s.way == "workers" {
		c.must("SET dredge_spark = 'always'")
	}
}

// paragraph takes the lines up to the next blank one.
func (s *script) paragraph() []string {
	first := s.at
	for s.at < len(s.lines) && s.lines[s.at] != "" {
		s.at++
	}
	return s.lines[first:s.at]
}

func (s *script) run() {
	for s.at < len(s.lines) {
		line, place := s.lines[s.at], fmt.Sprintf("%s:%d", s.name, s.at+1)
		switch s.at++; {
		case line == "" || strings.HasPrefix(line, "--"):
		case strings.HasPrefix(line, "@"):
			s.directive(place, line)
		default:
			for ; !strings.HasSuffix(line, ";"); s.at++ {
				line += "\n" + s.lines[s.at]
			}
			s.statement(place, strings.ReplaceAll(strings.TrimSuffix(line, ";"), "$LAKE", s.location()))
		}
	}
}

var startsStatement = regexp.MustCompile(`^(--|@|[A-Z]{3,} .*[;,]$|[A-Z]{5,};$)`)

func (s *script) statement(place, statement string) {
	var want, got []string
	if s.at < len(s.lines) && !startsStatement.MatchString(s.lines[s.at]) {
		want = s.paragraph()
	}
	var err error
	if len(want) > 0 && strings.HasPrefix(want[0], "affected ") {
		var affected int64
		affected, err = s.clients[s.current].exec(statement)
		got = []string{fmt.Sprint("affected ", affected)}
	} else {
		var table [][]string
		if table, err = s.clients[s.current].query(statement); len(want) > 0 {
			table = slices.DeleteFunc(table, func(row []string) bool { return s.url != "" && row[0] == "old versions" })
			if got = spell(table); got == nil {
				got = []string{"no rows"}
			}
		}
	}
	if err != nil {
		got = []string{fmt.Sprintf("error %d %v", codeOf(err), err)}
	}
	if len(want) == 1 && strings.HasPrefix(want[0], "error ") {
		want = []string{want[0][:10] + "..." + strings.TrimSpace(want[0][10:]) + "..."}
	}
	if !matches(got, want) {
		s.Errorf("%s: %s\ngot:\n%s\nwant:\n%s", place, statement, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func matches(got, want []string) bool {
	return slices.EqualFunc(got, want, func(got, want string) bool {
		return regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + `$`).MatchString(got)
	})
}

func (s *script) directive(place, line string) {
	verb, operand, _ := strings.Cut(line, " ")
	first, second, _ := strings.Cut(operand, " ")
	switch verb {
	case "@as":
		s.switchTo(first, second)
	case "@hangup":
		id := s.clients[s.current].rows("SELECT connection_id()")[0]
		s.clients[s.current].hangUp()
		delete(s.clients, s.current)
		for s.root.rows("SELECT id FROM information_schema.processlist WHERE id = "+id) != nil {
			time.Sleep(time.Millisecond)
		}
	case "@apply":
		for _, row := range Must(s.clients[s.current].query(operand)) {
			s.clients[s.current].must(row[len(row)-1])
		}
	case "@file":
		s.write(operand, strings.Join(s.paragraph(), "\n")+"\n")
	case "@copy":
		s.write(second, string(Must(os.ReadFile(s.glob(first)[0]))))
	case "@remove":
		s.remove(operand)
	case "@upload":
		content := strings.Join(s.paragraph(), "\n") + "\n"
		mysql.RegisterReaderHandler(operand, func() io.Reader { return strings.NewReader(content) })
	case "@files":
		if found := s.glob(first); strconv.Itoa(len(found)) != second {
			s.Errorf("%s: %s: found %v", place, line, found)
		}
	case "@stored":
		if s.holders(operand) == nil {
			s.Errorf("%s: %s: it is not", place, line)
		}
	case "@gone":
		s.wantGone(operand)
	default:
		s.Fatalf("%s: unknown directive", place)
	}
}
