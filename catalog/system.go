package catalog

import (
	"context"
	"errors"
	"path"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/schema"
)

// propFormat holds the version of a system table's layout.
const propFormat = "dredge.formatVersion"

// A systemTable is a small Delta table in Dredge's own folder. It comes into
// being with its first row.
type systemTable struct {
	name    string
	format  int64
	columns schema.Type
}

func text(name string) schema.Field { return schema.Optional(name, schema.Of(schema.String)) }

func (st systemTable) table(l *Lake) *delta.Table { return l.At(path.Join(systemDir, st.name)) }

func (st systemTable) latest(ctx context.Context, l *Lake) (*delta.Snapshot, error) {
	t := st.table(l)
	s, err := t.Latest(ctx)
	if errors.Is(err, fault.NoTable) {
		return t.Empty(), nil
	}
	if err == nil && s.Number(propFormat, 0) > st.format {
		return nil, fault.Unsupported.New("%s was written by a newer Dredge", t.Dir)
	}
	return s, err
}

// read returns the rows of the files that wanted accepts.
func (st systemTable) read(ctx context.Context, s *delta.Snapshot, wanted func(*delta.Add) bool) (rows [][]any, err error) {
	for _, add := range s.Files {
		if !wanted(add) {
			continue
		}
		f, err := datafile.Open(ctx, s, add)
		if err != nil {
			return nil, err
		}
		err = f.EachRow(st.columns.Fields, f.Hidden, func(columns []arrow.Array, positions []int32) error {
			rows = append(rows, column.Rows(columns, len(positions))...)
			return nil
		})
		if f.Close(); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// write makes one attempt to add rows after a snapshot, or to replace its rows with them.
func (st systemTable) write(ctx context.Context, s *delta.Snapshot, rows [][]any, replace bool) (err error) {
	actions, after := new(delta.Actions), s
	if s.Version < 0 {
		if actions, err = s.Define(delta.NewMetadata(nil, map[string]string{propFormat: strconv.FormatInt(st.format, 10)}), st.columns); err != nil {
			return err
		}
		if after, err = s.With(actions); err != nil {
			return err
		}
	}
	output := datafile.NewOutput(after)
	defer func() { err = output.Settle(ctx, err) }()
	w := output.Rows()
	if len(rows) > 0 {
		if err := w.Write(ctx, column.FromRows(st.columns.Fields, rows)); err != nil {
			return err
		}
	}
	if actions.Adds, err = w.Close(ctx); err != nil {
		return err
	}
	op := delta.Operation{Name: "WRITE", BlindAppend: !replace, Parameters: map[string]string{"mode": "Append"}}
	if replace {
		op.Parameters["mode"], actions.Removes = "Overwrite", delta.RetireAll(s.Files, true)
	}
	_, err = s.Commit(ctx, op, actions)
	return err
}
