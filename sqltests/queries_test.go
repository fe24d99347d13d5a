package sqltests

import (
	"crypto/rand"
	"flag"
	"fmt"
	"math/big"
	mathrand "math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "dredge/lakefmt/laketest"
)

var (
	mySQLAddress  = os.Getenv("DREDGE_MYSQL")
	randomQueries = flag.Int("queries", 600, "how many random queries to run")
)

// mySQL connects to the real MySQL. Root gets a new database, whose strings compare by bytes.
func (s *site) mySQL(user, password string) *client {
	config := s.config(user, password)
	config.Addr = mySQLAddress
	c := Must(s.dial(config))
	c.all("SET NAMES utf8mb4 COLLATE utf8mb4_0900_bin", "SET time_zone = '+00:00'")
	if name := "test_" + rand.Text(); user == "root" {
		c.all("CREATE DATABASE "+name+" COLLATE utf8mb4_0900_bin", "USE "+name)
	}
	return c
}

// A writer draws queries over the tables a and b, which have the same columns.
type writer struct {
	*mathrand.Rand
	tables []string
}

const randomColumns = "(id INT, n BIGINT, d DECIMAL(9, 2), f DOUBLE, s VARCHAR(20), day DATE, at DATETIME(6))"

var literals = map[string][]string{
	"int":  {"0", "1", "2", "3", "7", "-4", "200", "3000000000"},
	"dec":  {"0.00", "0.50", "-1.25", "3.00", "7.07", "1234.56"},
	"real": {"0e0", "0.5e0", "-2e0", "1.25e2"},
	"text": {"''", "'a'", "'b'", "'ab'", "'a b '", "'Zoë'", "'10%'", "'ba_b'"},
	"date": {"DATE '1969-12-31'", "DATE '2024-02-29'", "DATE '2024-03-01'", "DATE '2025-12-31'"},
	"time": {"TIMESTAMP '1969-12-31 23:59:59.999999'", "TIMESTAMP '2024-02-29 12:30:45.000001'", "TIMESTAMP '2024-03-01 00:00:00.000000'"},
}

// forms are expressions of each kind. A word in braces is a smaller expression of that kind.
var forms = map[string][]string{
	"int": {
		"({int} + {int})", "({int} - {int})", "({int} * 3)", "({int} % 3)", "(-{int})", "abs({int})", "length({text})", "char_length({text})",
		"year({date})", "month({time})", "hour({time})", "dayofweek({date})", "extract(DAY FROM {date})", "datediff({date}, {date})",
		"coalesce({int}, {int})", "nullif({int}, {int})", "if({cond}, {int}, {int})", "CASE {int} WHEN 1 THEN {int} WHEN {int} THEN 2 END",
		"(SELECT count(*) FROM b AS i WHERE i.id = {id})", "(SELECT max(n) FROM b)",
	},
	"dec": {
		"({dec} + {dec})", "({dec} - {int})", "({d} * {d})", "({d} / {int})", "({id} / {d})", "round({d} / 3, 1)", "ifnull({dec}, {dec})",
		"CASE WHEN {cond} THEN {d} ELSE 0.25 END", "(SELECT sum(i.d) FROM b AS i WHERE i.s = {s} AND i.id > 1)",
	},
	"real": {"({real} + {real})", "({real} * {id})", "({real} / 4)"},
	"text": {"lower({text})", "upper({text})", "concat({text}, {text})", "substring({text}, 2, 2)", "substring({text}, -2)", "left({text}, 1)", "trim({text})", "reverse({text})", "coalesce({text}, 'x')"},
	"date": {"date({time})", "coalesce({date}, {date})"},
	"time": {"if({cond}, {at}, {at})"},
	"cond": {
		"{int} < {int}", "{int} = {dec}", "{d} >= {dec}", "{real} <> {real}", "{text} <= {text}", "{text} = {text}", "{date} < {time}", "{int} <=> {int}", "{int} BETWEEN 1 AND {int}",
		"{text} LIKE '%b%'", "{text} LIKE 'a_'", "{text} NOT LIKE '%\\\\%'", "{dec} IS NULL", "{int} IN (1, 2, NULL)", "{text} NOT IN ('a', 'b')",
		"({cond} AND {cond})", "({cond} OR {cond})", "(NOT ({cond}))",
		"{id} IN (SELECT id FROM b WHERE d > 1)", "{s} NOT IN (SELECT s FROM b WHERE n > 2)",
		"EXISTS (SELECT 1 FROM b AS i WHERE i.id = {id} AND i.n <> {n})", "NOT EXISTS (SELECT 1 FROM b AS i WHERE i.s = {s})",
	},
}

var (
	columnsOfKind = map[string][]string{"int": {"id", "n"}, "dec": {"d"}, "real": {"f"}, "text": {"s"}, "date": {"day"}, "time": {"at"}}
	valueKinds    = []string{"int", "dec", "real", "text", "date", "time"}
	hole          = regexp.MustCompile(`\{\w+\}`)
)

func (w writer) fill(form string, depth int) string {
	return hole.ReplaceAllStringFunc(form, func(name string) string {
		switch kind := strings.Trim(name, "{}"); {
		case forms[kind] == nil:
			return Pick(w.Rand, w.tables...) + "." + kind
		case kind == "cond" && depth <= 0:
			return w.fill("{id} > 1", 0)
		case kind == "cond" || depth > 0 && w.IntN(3) > 0:
			return w.fill(Pick(w.Rand, forms[kind]...), depth-1)
		case w.IntN(5) == 0:
			return "(" + Pick(w.Rand, literals[kind]...) + ")"
		default:
			return Pick(w.Rand, w.tables...) + "." + Pick(w.Rand, columnsOfKind[kind]...)
		}
	})
}

func (w writer) rows(n int) string {
	rows := make([]string, n)
	for i := range rows {
		values := []string{fmt.Sprint(w.IntN(12))}
		for _, kind := range valueKinds {
			values = append(values, Pick(w.Rand, literals[kind]...))
		}
		values[w.IntN(len(values))] = "NULL"
		rows[i] = "(" + strings.Join(values, ", ") + ")"
	}
	return strings.Join(rows, ", ")
}

// query returns one, and whether its rows have an order.
func (w writer) query() (string, bool) {
	from := Pick(w.Rand, "a AS x", "a AS x", "(SELECT * FROM a WHERE id <> 3) AS x", "a AS x JOIN b AS y ON x.id = y.id", "a AS x LEFT JOIN b AS y ON x.s = y.s AND y.id < x.id",
		"a AS x RIGHT JOIN b AS y ON x.n = y.id AND x.d > 0", "a AS x, b AS y, b AS z WHERE x.id = y.n AND z.s = y.s AND z.id = x.id AND")
	if w.tables = []string{"x"}; strings.Contains(from, " y") {
		w.tables = append(w.tables, "y")
	}
	if !strings.HasSuffix(from, "AND") {
		from += " WHERE"
	}
	from = " FROM " + from + " " + Pick(w.Rand, "true", "{cond}", "{cond}")
	value := func() string { return "{" + Pick(w.Rand, valueKinds...) + "}" }
	measure := func() string {
		return Pick(w.Rand, "count(*)", "count("+value()+")", "count(DISTINCT "+value()+")", "sum({int})", "sum({d} * {n})", "sum({real})", "sum(DISTINCT {id})", "avg({n})", "avg({d})", "min("+value()+")", "max("+value()+")")
	}
	form := Pick(w.Rand,
		"SELECT "+value()+" AS p, "+value()+" AS q, {cond} AS r"+from,
		"SELECT DISTINCT "+value()+" AS p, {s} AS q, {id} AS r"+from,
		"SELECT "+measure()+" AS p, "+measure()+" AS q, "+measure()+" AS r"+from,
		"SELECT "+value()+" AS p, "+measure()+" AS q, "+measure()+" AS r"+from+" GROUP BY p",
		"SELECT {s} AS p, {day} AS q, "+measure()+" AS r"+from+" GROUP BY p, q HAVING count(*) > 1",
		"SELECT {id} AS p, {text} AS q, {d} AS r"+from+Pick(w.Rand, " UNION ", " UNION ALL ")+"SELECT n, s, d FROM b",
	)
	order := Pick(w.Rand, "", " ORDER BY p, q DESC, r", " ORDER BY r DESC, q, p LIMIT 5", " ORDER BY 2, 1, 3 LIMIT 4 OFFSET 2")
	return w.fill(form, 2) + order, order != ""
}

var negativeZero = regexp.MustCompile(`^-0(\.0+)?$`)

var succeeded = fmt.Sprint(nil)

// respell makes a value comparable. GMS shows a quotient with places of its own choosing.
func respell(value string, exact bool) string {
	if number, ok := new(big.Rat).SetString(value); ok && !exact {
		value = number.FloatString(4)
	}
	if negativeZero.MatchString(value) {
		return value[1:]
	}
	return value
}

// The executor must spell each value as MySQL does. The fallback need only have the same values.
func TestRandomQueries(t *testing.T) {
	s, w := newSite(t), writer{Rand: Seeded(1)}
	fallback, judges := s.connect("root", rootPassword), map[string]*client{}
	fallback.must("SET dredge_vectorized = 0")
	if judges["the fallback"] = fallback; mySQLAddress != "" {
		judges["MySQL"] = s.mySQL("root", "")
	}
	for _, statement := range []string{
		"CREATE TABLE a " + randomColumns, "CREATE TABLE b " + randomColumns,
		"INSERT INTO a VALUES " + w.rows(30), "INSERT INTO a VALUES " + w.rows(30), "INSERT INTO b VALUES " + w.rows(20), "INSERT INTO b VALUES " + w.rows(10),
	} {
		if s.root.must(statement); mySQLAddress != "" {
			judges["MySQL"].must(statement)
		}
	}
	vectorized, unjudged := 0, 0
	for seed := range *randomQueries {
		query, ordered := writer{Rand: Seeded(seed)}.query()
		answer := func(c *client, exact bool) []string {
			table, err := c.query(query)
			for _, row := range table {
				for i := range row {
					row[i] = respell(row[i], exact)
				}
			}
			rows := spell(table)
			if !ordered {
				slices.Sort(rows)
			}
			return append(rows, fmt.Sprint(err))
		}
		if strings.HasPrefix(s.root.rows("EXPLAIN " + query)[0], "Dredge") {
			vectorized++
		}
		for name, judge := range judges {
			ours, theirs := answer(s.root, name == "MySQL"), answer(judge, name == "MySQL")
			if ours[len(ours)-1] == succeeded && theirs[len(theirs)-1] != succeeded {
				unjudged++ // GMS fails on some valid queries, and MySQL's YEAR is unsigned
			} else if !slices.Equal(ours, theirs) {
				at := 0
				for ours[at] == theirs[at] {
					at++
				}
				t.Errorf("seed %d: %s\nrow %d is %s, and %s has %s", seed, query, at, ours[at], name, theirs[at])
			}
		}
	}
	if vectorized < *randomQueries*95/100 || unjudged > *randomQueries/50 {
		t.Errorf("of %d queries, %d ran on the executor, and a judge failed on %d", *randomQueries, vectorized, unjudged)
	}
}
