package sqltests

import (
	"context"
	"errors"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	gms "github.com/dolthub/go-mysql-server/sql"

	"dredge/lakefmt/column"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
	"dredge/server/value"
)

// refusals has, for each table that must be refused, a part of the reason.
var refusals = map[string]string{
	"catalog-owned-preview":                                          "catalog-managed",
	"deltalog-invalid-protocol-version":                              "reader version 99",
	"deltalog-state-reconstruction-from-checkpoint-missing-protocol": "lacks the table's protocol",
	"deltalog-state-reconstruction-without-metadata":                 "no metaData action",
	"simple_table_features":                                          "reader version 5",
	"table-with-geo":                                                 "geospatial",
	"variant-shredded":                                               "variantShredding-preview",
	"versions-not-contiguous":                                        "gap at version 1",
}

func TestCorpus(t *testing.T) {
	items, s := Corpus(t, "delta"), newSite(t)
	s.edit(func(folder string) (err error) {
		for _, item := range items {
			err = errors.Join(err, os.CopyFS(filepath.Join(folder, "corpus", item["name"]), os.DirFS(Shared(t, "corpus", "delta", item["name"], "table"))))
		}
		return err
	})
	s.root.must("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
	if listed := s.root.rows("SHOW TABLES FROM corpus"); len(listed) != len(items) {
		t.Errorf("SHOW TABLES lists %d of %d", len(listed), len(items))
	}
	s.root.want("SELECT count(*), sum(table_comment LIKE 'table corpus/%' OR table_comment LIKE 'corpus/%') FROM information_schema.tables WHERE table_schema = 'corpus'",
		strconv.Itoa(len(items))+" | "+strconv.Itoa(len(refusals)))
	s.root.want("SELECT count(DISTINCT table_name) FROM information_schema.columns WHERE table_schema = 'corpus'", strconv.Itoa(len(items)-len(refusals)))
	s.root.want("SELECT count(DISTINCT table_name) > 80 FROM dredge.history", "1")

	var refused []string
	for _, item := range items {
		t.Run(item["name"], func(t *testing.T) {
			c, table := *s.root, "corpus."+dialect.QuoteName(item["name"])
			if c.T = t; item["expect"] == "refuse" {
				for _, statement := range []string{"SELECT count(*) FROM ", "DELETE FROM ", "VACUUM "} {
					if _, err := c.query(statement + table); err == nil || refusals[item["name"]] == "" || !strings.Contains(err.Error(), refusals[item["name"]]) {
						t.Errorf("%s: %v", statement, err)
					}
				}
				refused = append(refused, item["name"])
				return
			}
			snapshot := Must(s.engine.Lake().At("corpus/" + item["name"]).Latest(context.Background()))
			wantSameRows(t, "read", c.rows("SELECT * FROM "+table), expectedRows(Shared(t, "corpus", "delta", item["name"], "expected.parquet"), snapshot.Schema))
			c.want("SELECT count(*) FROM "+table, item["rows"])
			deleteAndVacuum(t, &c, table, mySQLPredicate(item["delete_predicate"]))
		})
	}
	s.edit(func(folder string) (err error) {
		for _, name := range refused {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, "corpus", name)))
		}
		return err
	})
	s.checkTables()
}

func mySQLPredicate(predicate string) string {
	if predicate == "(all rows)" {
		return "TRUE"
	}
	predicate = strings.Replace(predicate, "Peterson FPO", `Peterson\nFPO`, 1) // the manifest cannot hold a line break
	return regexp.MustCompile(`"[^"]*"`).ReplaceAllStringFunc(predicate, func(name string) string { return dialect.QuoteName(strings.Trim(name, `"`)) })
}

func deleteAndVacuum(t *testing.T, c *client, table, predicate string) {
	var kept []string
	before := c.rows("SELECT * FROM " + table)
	c.must("SET dredge_vectorized = 0") // so that GMS judges the predicate
	verdicts := c.rows("SELECT (" + predicate + ") IS TRUE FROM " + table)
	c.must("SET dredge_vectorized = 1")
	for i, row := range before {
		if verdicts[i] == "0" {
			kept = append(kept, row)
		}
	}
	if deleted := c.must("DELETE FROM " + table + " WHERE " + predicate); int(deleted) != len(before)-len(kept) || deleted == 0 && predicate != "TRUE" {
		t.Errorf("deleted %d of %d rows, want to keep %d", deleted, len(before), len(kept))
	}
	history := len(c.rows("DESCRIBE HISTORY " + table))
	for _, statement := range []string{"VACUUM %s RETAIN 0 HOURS", "REORG TABLE %s APPLY (PURGE)", "OPTIMIZE %s", "VACUUM %s RETAIN 0 HOURS"} {
		c.must(strings.Replace(statement, "%s", table, 1))
		if len(kept) < 10_000 || strings.HasPrefix(statement, "OPTIMIZE") {
			wantSameRows(t, statement, c.rows("SELECT * FROM "+table), kept)
		}
	}
	if after := len(c.rows("DESCRIBE HISTORY " + table)); after < history+4 {
		t.Errorf("the history had %d versions, and has %d after two VACUUMs", history, after)
	}
}

func wantSameRows(t *testing.T, what string, got, want []string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: a row is\n%.600s\nwant\n%.600s", what, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: %d rows, want %d", what, len(got), len(want))
	}
}

// expectedRows reads a file with arrow-go, and spells its rows as the wire would.
func expectedRows(name string, columns schema.Type) []string {
	ctx, convert := gms.NewEmptyContext(), value.Converter{Zone: time.UTC}
	table := Must(pqarrow.ReadTable(ctx, Must(os.Open(name)), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
	rows := make([][]string, table.NumRows())
	for c, f := range columns.Fields {
		row, sqlType := 0, value.SQLType(f.Type)
		for _, chunk := range table.Column(c).Data().Chunks() {
			for i := range chunk.Len() {
				text := "NULL"
				if v := valueFirst(column.Value(chunk, i), f.Type); v != nil {
					text = Must(sqlType.SQL(ctx, nil, convert.ToSQL(v, f.Type))).ToString()
					if exact, ok := v.(decimal128.Num); ok { // GMS stops at 30 places
						text = new(big.Rat).SetFrac(exact.BigInt(), decimal128.GetScaleMultiplier(int(f.Type.Scale)).BigInt()).FloatString(int(f.Type.Scale))
					} else if f.Type.Kind.IsFloat() { // the driver parses these and spells them its own way
						text = strconv.FormatFloat(v.(float64), 'g', -1, chunk.DataType().(arrow.FixedWidthDataType).BitWidth())
					}
				}
				rows[row], row = append(rows[row], text), row+1
			}
		}
	}
	return spell(rows)
}

// valueFirst puts a variant's two parts in our order.
func valueFirst(v any, t schema.Type) any {
	items, nested := v.([]any)
	if t.Kind == schema.Variant && nested {
		return []any{items[1], items[0]}
	}
	for i, item := range items {
		items[i] = valueFirst(item, t.Fields[i%len(t.Fields)].Type)
	}
	return v
}
