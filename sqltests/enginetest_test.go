package sqltests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/enginetest/queries"
	"github.com/dolthub/go-mysql-server/enginetest/scriptgen/setup"
	gms "github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	. "dredge/lakefmt/laketest"
)

// TestEngineSuites runs go-mysql-server's own queries on Delta tables.
func TestEngineSuites(t *testing.T) {
	s, skips := newSite(t), map[string]string{}
	for paragraph := range strings.SplitSeq(string(Must(os.ReadFile("enginetest_skips.txt"))), "\n\n") {
		lines := strings.Split(strings.TrimSpace(paragraph), "\n")
		for _, query := range lines[1:] {
			skips[query] = lines[0]
		}
	}
	s.root.must("CREATE DATABASE mydb")
	s.root.must("CREATE DATABASE foo")
	s.root.must("USE mydb")
	made := map[string]bool{}
	for _, script := range slices.Concat(append(slices.Clip(setup.SimpleSetup), setup.XyData, setup.FooData, setup.Comp_index_tablesData, setup.KeylessData)...) {
		for _, statement := range script {
			if forDelta := withoutKeys(statement); forDelta != "" && !made[statement] && !strings.Contains(statement, "comp_vector") {
				s.root.must(forDelta)
			}
			made[statement] = true
		}
	}
	ran := 0
	for _, test := range slices.Concat(queries.QueryTests, queries.FunctionQueryTests, queries.JoinQueryTests, queries.ComplexIndexQueries, queries.KeylessQueries, queries.DateParseQueries) {
		query := strings.Join(strings.Fields(test.Query), " ")
		if test.Skip || test.Bindings != nil || skips[query] != "" {
			continue
		}
		got, err := s.root.query(test.Query)
		if ran++; (err != nil) != (test.ExpectedErr != nil || test.ExpectedErrStr != "") || !sameAnswer(got, test.Expected, endsOrdered.MatchString(query)) {
			t.Errorf("%s\ngot  %.300v %v\nwant %.300v", query, fmt.Sprint(got), err, fmt.Sprint(test.Expected))
		}
	}
	t.Logf("ran %d, skipped %d", ran, len(skips))
}

var (
	endsOrdered = regexp.MustCompile(`(?i)order by [^()]*$`)
	deltaTypes  = map[string]string{
		"json": "STRING", "time": "STRING", "year": "INT", "bit": "BIGINT", "enum": "STRING", "set": "STRING", "mediumint": "INT",
		"binary": "BINARY", "varbinary": "BINARY",
	}
)

// withoutKeys adapts a statement of the suite's setup. Delta has no keys, indexes or unsigned types.
func withoutKeys(statement string) string {
	switch parsed := Must(ast.Parse(statement)).(type) {
	case *ast.Insert:
		return statement
	case *ast.DDL:
		if parsed.ViewSpec != nil {
			return statement
		} else if parsed.Action != ast.CreateStr || parsed.TableSpec == nil {
			return ""
		}
		var columns []string
		for _, c := range parsed.TableSpec.Columns {
			spelled := ast.String(&ast.ColumnType{Type: c.Type.Type, Length: c.Type.Length, Scale: c.Type.Scale})
			if c.Type.Unsigned {
				spelled = "DECIMAL(20, 0)"
			}
			columns = append(columns, "`"+c.Name.String()+"` "+cmp.Or(deltaTypes[strings.ToLower(c.Type.Type)], spelled))
		}
		return fmt.Sprintf("CREATE TABLE %s (%s)", ast.String(parsed.Table), strings.Join(columns, ", "))
	}
	return ""
}

func sameAnswer(got [][]string, want []gms.Row, ordered bool) bool {
	if want = slices.DeleteFunc(slices.Clone(want), types.IsOkResult); len(got) != len(want) {
		return false
	}
	for _, row := range want {
		at := slices.IndexFunc(got, func(values []string) bool { return slices.EqualFunc(values, row, sameValue) })
		if at < 0 || ordered && at > 0 {
			return false
		}
		got = slices.Delete(slices.Clone(got), at, at+1)
	}
	return true
}

// sameValue compares what came over the wire with one of GMS's Go values. GMS sums in floating point.
func sameValue(got string, want any) bool {
	switch v := want.(type) {
	case nil:
		return got == "NULL"
	case bool:
		return got == map[bool]string{false: "0", true: "1"}[v]
	case []byte:
		return got == string(v)
	case time.Time:
		return strings.HasPrefix(v.Format("2006-01-02 15:04:05.000000"), got) && strings.Trim(v.Format("2006-01-02 15:04:05.000000")[len(got):], " 0:.") == ""
	case types.JSONDocument:
		var parsed any
		return json.Unmarshal([]byte(got), &parsed) == nil && string(Must(json.Marshal(parsed))) == string(Must(json.Marshal(v.Val)))
	}
	a, notNumber := strconv.ParseFloat(got, 64)
	b, norThat := strconv.ParseFloat(fmt.Sprint(want), 64)
	return got == fmt.Sprint(want) || notNumber == nil && norThat == nil && math.Abs(a-b) <= 1e-4*math.Abs(b)
}
