package command

import (
	"maps"
	"slices"

	"dredge/exec"
	"dredge/exec/dml"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
	"dredge/server/translate"
	"dredge/server/value"
)

func errCount(values, columns int) error {
	return fault.Invalid.New("Column count doesn't match value count: there are %d values for %d columns", values, columns)
}

// query translates a statement's source of rows.
func (r *runner) query(t *translate.Translator, text dialect.Text) (*translate.Relation, error) {
	bound, err := r.bind(text, r.options())
	if err != nil {
		return nil, err
	}
	origins, err := translate.Origins(r.ctx, bound)
	if err != nil {
		return nil, err
	}
	rows, err := t.Scope().Query(bound)
	if err == nil {
		rows.Origins = origins
	}
	return rows, err
}

// positions resolves the names of columns, which may not be among those that have their values already.
func (w *writing) positions(names []string, given dml.Values) (positions []int, _ error) {
	for _, name := range names {
		at, err := w.column(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(positions, at) || given[at] != nil {
			return nil, fault.Invalid.New("column %s is given twice", name)
		}
		positions = append(positions, at)
	}
	return positions, nil
}

// insert makes a statement that adds rows, whose columns go to those of the names given.
func (w *writing) insert(t *translate.Translator, rows *translate.Relation, names []string, given dml.Values) (in *dml.Insert, err error) {
	positions, err := w.positions(names, given)
	if err != nil {
		return nil, err
	}
	if len(rows.Columns) != len(positions) {
		return nil, errCount(len(rows.Columns), len(positions))
	}
	for i, at := range positions {
		if given[at], err = t.UseAs(rows.Columns[i], w.columns.Fields[at].Type, "column "+names[i]); err != nil {
			return nil, err
		}
	}
	in = &dml.Insert{Inputs: []dml.Input{{Plan: rows.Plan}}, Rules: w.rules, Identities: w.identities}
	in.Inputs[0].Values, err = w.inserts(given)
	return in, err
}

func (r *runner) bindInsert(statement *dialect.Insert) (dml.Statement, error) {
	s, err := r.open(statement.Table)
	if err != nil {
		return nil, err
	}
	t, err := r.translator()
	if err != nil {
		return nil, err
	}
	w := r.writing(t, s)
	if err := w.checkPartitionNames(s, statement.PartitionNames); err != nil {
		return nil, err
	}
	fixed, replaced, err := w.partition(t, s, statement.Partition)
	if err != nil {
		return nil, err
	}
	names := statement.Columns
	for at, f := range s.Schema.Fields {
		if statement.Columns == nil && fixed[at] == nil {
			names = append(names, f.Name)
		}
	}
	in, err := w.source(t, statement, names, fixed)
	if err != nil {
		return nil, err
	}
	in.Base, in.Builds = s, t.Builds
	in.Operation = delta.Operation{
		Name: "WRITE", BlindAppend: !statement.Overwrite && t.Reads[s.Table] == 0,
		Parameters: map[string]string{"mode": "Append", "partitionBy": spellJSON(append([]string{}, s.Metadata.PartitionColumns...))},
	}
	if statement.Overwrite {
		in.Replaced, in.Operation.Parameters["mode"] = replaced, "Overwrite"
	}
	return in, nil
}

func (w *writing) source(t *translate.Translator, statement *dialect.Insert, names []string, fixed dml.Values) (*dml.Insert, error) {
	if statement.Rows != nil {
		return w.literals(t, statement.Rows, names, fixed)
	}
	rows, err := w.query(t, statement.Query)
	if err != nil {
		return nil, err
	}
	if statement.ByName {
		names = rows.Names
	}
	in, err := w.insert(t, rows, names, fixed)
	for i := 0; err == nil && i < min(len(names), len(rows.Origins)); i++ {
		w.flow(schema.Path{w.columns.Fields[w.columns.Index(names[i])]}, rows.Origins[i])
	}
	return in, err
}

// checkPartitionNames refuses a PARTITION clause that would not narrow an overwrite as its author expects.
func (w *writing) checkPartitionNames(s *delta.Snapshot, names []string) error {
	positions, err := w.positions(names, nil)
	if err != nil {
		return err
	}
	for _, at := range positions {
		if f := s.Schema.Fields[at]; !s.IsPartition(f) {
			return fault.Invalid.New("PARTITION takes only partition columns, and %s is not one", f.Name)
		}
	}
	return nil
}

// partition returns the values of a PARTITION clause, and the files that an overwrite of it replaces.
func (w *writing) partition(t *translate.Translator, s *delta.Snapshot, set []dialect.Assignment) (dml.Values, []*delta.Add, error) {
	fixed, scan := dml.Values{}, exec.Scan{Snapshot: s, Files: s.Files, Columns: map[expr.Slot]schema.Path{}, Zone: t.Zone}
	for _, a := range set {
		at, err := w.column(a.Column[0])
		if err != nil {
			return nil, nil, err
		}
		f := s.Schema.Fields[at]
		v, err := w.literal(t, dialect.Literal{Value: a.Value}, f)
		if err != nil {
			return nil, nil, err
		}
		v = delta.AsPartition(f, v)
		c := t.NewColumn(f.Type)
		fixed[at], scan.Columns[c.Slot] = expr.Constant{Value: v, Of: f.Type}, schema.Path{f}
		if scan.Filter = append(scan.Filter, expr.Compare{Op: expr.Equal, Left: c, Right: fixed[at]}); v == nil {
			scan.Filter[len(scan.Filter)-1] = expr.IsNull{Of: c}
		}
	}
	if err := w.RequireClear(w.ctx, s, func(path schema.Path) bool { return fixed[s.Schema.Index(path[0].Name)] != nil }); len(set) > 0 && err != nil {
		return nil, nil, err
	}
	files, err := scan.Partitions(w.ctx)
	return fixed, files, err
}

// literals makes an insert of VALUES. Rows that leave the same columns to their DEFAULT go in together.
func (w *writing) literals(t *translate.Translator, rows [][]dialect.Literal, names []string, fixed dml.Values) (*dml.Insert, error) {
	positions, err := w.positions(names, fixed)
	if err != nil {
		return nil, err
	}
	var patterns []string
	groups := map[string][][]any{}
	for _, row := range rows {
		if len(row) != len(positions) {
			return nil, errCount(len(row), len(positions))
		}
		values, isDefault := make([]any, 0, len(row)), make([]byte, len(row))
		for i, l := range row {
			if l.Kind == dialect.Default {
				isDefault[i] = 1
			} else if v, err := w.literal(t, l, w.columns.Fields[positions[i]]); err != nil {
				return nil, err
			} else {
				values = append(values, v)
			}
		}
		if groups[string(isDefault)] == nil {
			patterns = append(patterns, string(isDefault))
		}
		groups[string(isDefault)] = append(groups[string(isDefault)], values)
	}
	in := &dml.Insert{Rules: w.rules, Identities: w.identities}
	for _, isDefault := range patterns {
		source, given := exec.Rows{Produce: exec.Produce(groups[isDefault])}, maps.Clone(fixed)
		for i, at := range positions {
			if isDefault[i] == 0 {
				c := t.NewColumn(w.columns.Fields[at].Type)
				source.Columns, given[at] = append(source.Columns, c), c
			}
		}
		values, err := w.inserts(given)
		if err != nil {
			return nil, err
		}
		in.Inputs = append(in.Inputs, dml.Input{Plan: exec.Plan{Source: source}, Values: values})
	}
	return in, nil
}

// literal returns a value for a column.
func (w *writing) literal(t *translate.Translator, l dialect.Literal, f schema.Field) (any, error) {
	var v any
	var of schema.Type
	switch name := "column " + f.Name; l.Kind {
	case dialect.Null:
		return nil, nil
	case dialect.String:
		v, of = t.StringFor(l.Value, f.Type), schema.Of(schema.String)
	case dialect.Number:
		if v, of = value.Number(l.Value); f.Type.Kind == schema.String || f.Type.Kind.IsFloat() || v == nil {
			v, of = l.Value, schema.Of(schema.String)
		}
	case dialect.Parameter:
		return t.Constant(w.parameters[l.Value], f.Type, name)
	default:
		from, exprs, err := w.bindIn("", "", w.options(), l.Value)
		if err != nil {
			return nil, err
		}
		values, err := w.traced(from, exprs) // it may have a subquery
		if err != nil {
			return nil, err
		}
		w.flow(schema.Path{f}, values[0].origin)
		return t.Constant(exprs[0], f.Type, name)
	}
	if converted, ok := w.Convert(v, of, f.Type); ok {
		return converted, nil
	}
	return nil, expr.ErrValue("column "+f.Name, f.Type)
}

func (r *runner) bindTruncate(statement *dialect.Truncate) (dml.Statement, error) {
	s, err := r.open(statement.Table)
	if err != nil {
		return nil, err
	}
	return &dml.Insert{Base: s, Replaced: s.Files, Operation: delta.Operation{Name: "TRUNCATE"}}, nil
}
