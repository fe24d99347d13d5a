package command

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/vacuum"
	"dredge/lakefmt/schema"
	"dredge/privacy"
	"dredge/privacy/identifier"
	"dredge/privacy/ledger"
	"dredge/privacy/policy"
	"dredge/server/dialect"
	"dredge/server/tables"
)

// pseudonymizing is a PSEUDONYMIZE. It is a few statements, each of which can
// be repeated, and the table's values go only once the lookup has them.
//
// A new person's token is their hash under a random key that is never stored.
// That is as good as a random number, and every worker arrives at the same one.
type pseudonymizing struct {
	*runner
	*dialect.Pseudonymize
	columns []moved
	// kind is that of the identifier which names the person.
	kind          string
	lookupHasRows bool
}

var errChanged = fault.Conflict.New("the table was changed meanwhile; nothing is lost, so run PSEUDONYMIZE again")

func (r *runner) pseudonymize(statement *dialect.Pseudonymize) error {
	p := &pseudonymizing{runner: r, Pseudonymize: statement}
	r.keepsTags = true
	eraser, err := r.eraser()
	if err != nil {
		return err
	}
	options, err := r.eraseOptions(&dialect.Erase{RetainHours: p.RetainHours})
	if err != nil {
		return err
	}
	unlock, err := eraser.Lock(r.ctx)
	if err != nil {
		return err
	}
	defer unlock()
	s, err := p.prepare(options)
	if err != nil {
		return err
	}
	r.parameters = map[string]sql.Expression{"key": expression.NewLiteral(string(randomKey()), types.LongText)}
	waiting, err := r.constant(fmt.Sprintf("(SELECT 1 FROM %s t WHERE %s LIMIT 1)", p.Table.Text(), p.hasValues()))
	if err != nil || waiting == "" {
		r.emit(nil, string(ledger.Complete), "pseudonymize", s.Table.Dir, int64(0), int64(0), "no row has a value left to move")
		return err
	}
	if err := p.fillLookup(s.Version); err != nil {
		return err
	}
	added := r.affected
	by, _ := pathOf(s.Schema, []string{p.By}) // choose has found it
	outcome, err := eraser.Move(r.ctx, s, by, options, func(fence func(dml.Statement) dml.Statement) error {
		_, err := r.execute(func() (dml.Statement, error) {
			update, err := r.statementOf(p.replacement())
			return fence(ofFiles{update, s}), err
		})
		return err
	})
	outcome.Steps = slices.Insert(outcome.Steps, 0, ledger.Step{Name: "lookup", Path: p.Lookup.Table, Rows: added, Detail: "rows added"})
	r.emitOutcome(outcome)
	return err
}

func randomKey() []byte {
	key := make([]byte, policy.HashKeyBytes)
	_, _ = rand.Read(key) // it never fails
	return key
}

// prepare checks the statement, defines both tables, and returns the one whose rows are to be moved.
func (p *pseudonymizing) prepare(options privacy.Options) (*delta.Snapshot, error) {
	s, err := p.open(p.Table)
	if err != nil {
		return nil, err
	}
	if s.Table.Store != p.Lake.Store || kindOf(s.Schema.Fields[0]) == identifier.Token {
		return nil, fault.Invalid.New("PSEUDONYMIZE takes a table of the lake that is not a lookup")
	}
	if err = cmp.Or(s.CheckRemove(), p.choose(s)); err == nil && options.Retention != nil {
		err = vacuum.CheckRetention(s, *options.Retention, options.Unchecked)
	}
	if err == nil {
		_, err = p.execute(p.defineLookup)
	}
	if err != nil {
		return nil, err
	}
	outcome, err := p.execute(p.tagTable)
	if p.Refresh(); err != nil {
		return nil, err
	}
	return outcome.Snapshot, nil
}

// each spells a format for the columns from one on. In it, {t} is the column in the table and {l} in the lookup.
func (p *pseudonymizing) each(first int, format, separator string) string {
	var parts []string
	for i, c := range p.columns[first:] {
		value := "t." + dialect.QuoteName(c.Name)
		clear := value
		if first+i == 0 || c.Type.Kind == schema.String {
			clear = fmt.Sprintf("IF(%s LIKE '%s%%' AND length(%[1]s) = %[3]d, NULL, %[1]s)", value, strings.ReplaceAll(identifier.TokenPrefix, "_", `\_`), identifier.TokenLength)
		}
		parts = append(parts, strings.NewReplacer("{t}", value, "{clear}", clear, "{l}", dialect.QuoteName(c.into)).Replace(format))
	}
	return strings.Join(parts, separator)
}

// hasValues is the condition that a row has something besides tokens.
func (p *pseudonymizing) hasValues() string { return p.each(0, "{clear} IS NOT NULL", " OR ") }

func (p *pseudonymizing) hash(value string) string {
	return fmt.Sprintf("%s(:key, '%s', %s)", tables.TokenFunction, p.kind, value)
}

// from joins the table's rows to the tokens that their people already have.
func (p *pseudonymizing) from(asOf string) string {
	from, by := p.Table.Text()+asOf+" t", p.columns[0]
	if !p.lookupHasRows {
		return from
	}
	return fmt.Sprintf("%s LEFT JOIN (SELECT %s AS person, min(token) AS token FROM %s GROUP BY person) known ON known.person = %s",
		from, p.hash("CAST("+dialect.QuoteName(by.into)+" AS CHAR)"), p.Lookup.Text(), p.hash("t."+dialect.QuoteName(by.Name)))
}

// token is a row's. Rows that name nobody share one only if they have the same values.
func (p *pseudonymizing) token() string {
	by := "t." + dialect.QuoteName(p.columns[0].Name)
	known := map[bool]string{true: "WHEN known.token IS NOT NULL THEN known.token"}[p.lookupHasRows]
	return fmt.Sprintf("CASE WHEN %s IS NULL OR trim(%[1]s) = '' THEN %s %s ELSE %s END", by, p.hash("CAST(json_array("+p.each(0, "{t}", ", ")+") AS CHAR)"), known, p.hash(by))
}

// fillLookup completes the rows that people have, and adds one for each other combination of values.
func (p *pseudonymizing) fillLookup(version int64) error {
	by, list := dialect.QuoteName(p.columns[0].into), func(first string, rest string) string { return strings.TrimSuffix(first+", "+rest, ", ") }
	values := fmt.Sprintf("(SELECT %s FROM (SELECT %s AS token, %s FROM %s WHERE %s) moved GROUP BY %s) s",
		list("token, any_value("+by+") AS "+by, p.each(1, "{l}", ", ")), p.token(), p.each(0, "{clear} AS {l}", ", "),
		p.from(fmt.Sprint(" VERSION AS OF ", version)), p.hasValues(), list("token", p.each(1, "{l}", ", ")))
	insert := &dialect.Insert{Table: p.Lookup, ByName: true, Query: "SELECT * FROM " + values}
	if p.lookupHasRows {
		completion := &dialect.Change{
			From:  p.Lookup.Text() + " l JOIN " + values + " ON l.token = s.token",
			Where: "(" + p.each(0, "l.{l} IS NULL AND s.{l} IS NOT NULL", " OR ") + ")" + p.each(1, " AND (l.{l} <> s.{l}) IS NOT TRUE", ""),
		}
		for _, c := range p.columns {
			name := dialect.QuoteName(c.into)
			completion.Set = append(completion.Set, dialect.Assignment{Column: []string{"l", c.into}, Value: "coalesce(l." + name + ", s." + name + ")"})
		}
		if err := p.change(completion); err != nil {
			return err
		}
		p.Refresh()
		insert.Query += " WHERE NOT EXISTS (SELECT 1 FROM " + p.Lookup.Text() + " l WHERE l.token = s.token" + p.each(1, " AND (s.{l} IS NULL OR l.{l} = s.{l})", "") + ")"
	}
	defer p.Refresh()
	return p.change(insert)
}

// replacement puts the token in the column that names the person, and in place of each other text.
func (p *pseudonymizing) replacement() *dialect.Change {
	update := &dialect.Change{From: p.from(""), Where: p.hasValues()}
	for i, c := range p.columns {
		value := "NULL"
		if i == 0 {
			value = p.token()
		} else if c.Type.Kind == schema.String {
			value = "IF(t." + dialect.QuoteName(c.Name) + " IS NULL, NULL, " + p.token() + ")"
		}
		update.Set = append(update.Set, dialect.Assignment{Column: []string{"t", c.Name}, Value: value})
	}
	return update
}

// ofFiles keeps a statement to the files of an earlier snapshot. Rows that came since are not in the lookup yet.
type ofFiles struct {
	dml.Statement
	earlier *delta.Snapshot
}

func (o ofFiles) Run(ctx context.Context, r *dml.Run, s *delta.Snapshot) (*dml.Outcome, error) {
	if len(o.earlier.FilesNotIn(s)) > 0 {
		return nil, errChanged
	}
	narrowed := *s
	narrowed.Files = o.earlier.Files
	outcome, err := o.Statement.Run(ctx, r, &narrowed)
	if err == nil {
		outcome.Operation.Parameters["predicate"] = "[]"
	}
	return outcome, err
}
