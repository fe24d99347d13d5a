package command

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"dredge/exec"
	"dredge/exec/dml"
	"dredge/exec/expr"
	"dredge/exec/load"
	"dredge/exec/spill"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/admin"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
	"dredge/server/dialect"
	"dredge/server/translate"
)

// loading is a COPY INTO or a LOAD DATA being bound.
type loading struct {
	*runner
	*dialect.Load
	t *translate.Translator
	// format reads text files. For Parquet there is instead the folder as a table.
	format load.Format
	folder *delta.Snapshot
}

func (r *runner) bindLoad(statement *dialect.Load) (_ dml.Statement, err error) {
	l := &loading{runner: r, Load: statement}
	if l.t, err = r.translator(); err != nil {
		return nil, err
	}
	base, err := r.open(l.Table)
	if errors.Is(err, fault.NoTable) && !l.Local {
		base, err = r.Place(r.ctx, r.named(l.Table), false)
	}
	if err != nil {
		return nil, err
	}
	files, receipts, err := l.files(base)
	if err != nil {
		return nil, err
	}
	in, after := &dml.Insert{Base: base}, base
	if base.Version < 0 {
		if in, after, err = l.createFrom(base, files); err != nil {
			return nil, err
		}
	}
	w := r.writing(l.t, after)
	for _, f := range files {
		input, err := l.input(w, f)
		if err != nil {
			return nil, err
		}
		in.Inputs = append(in.Inputs, input)
	}
	in.Rules, in.Identities, in.Builds, in.Definition.Txns = w.rules, w.identities, l.t.Builds, receipts
	in.Operation = delta.Operation{Name: "COPY INTO", BlindAppend: true, Parameters: map[string]string{"sourceFormat": l.Format}}
	return in, nil
}

// files returns the files to load, and the actions that record doing so.
func (l *loading) files(base *delta.Snapshot) ([]load.File, []*delta.Txn, error) {
	options, err := load.ParseOptions(l.Options, l.Zone)
	if err == nil {
		err = options.CheckFormat(l.Format)
	}
	if err != nil {
		return nil, nil, err
	}
	if l.Local {
		options = options.ForLoadData()
	}
	if options.Columns = l.Columns; l.Format != "PARQUET" {
		if l.format, err = load.NewFormat(l.Format, options); err != nil {
			return nil, nil, err
		}
	}
	if l.Local {
		f, err := l.receive()
		return []load.File{f}, nil, err
	}
	key, err := l.Lake.Resolve(l.Path)
	pattern := l.Pattern
	if name := path.Base(key); pattern == "" && strings.ContainsAny(name, "*?") {
		key, pattern = path.Dir(key), name
	}
	if err == nil {
		err = l.Lake.CheckOutsideTables(l.ctx, key)
	}
	if _, isTable, findErr := l.Lake.Find(l.ctx, key); findErr != nil {
		err = cmp.Or(err, findErr)
	} else if isTable {
		err = fault.Invalid.New("%s is a Delta table, whose folder also holds deleted rows; use INSERT ... SELECT", key)
	}
	if err != nil {
		return nil, nil, err
	}
	files, err := load.List(l.ctx, l.Lake.Store, key, pattern)
	if err != nil {
		return nil, nil, err
	}
	fresh, receipts, err := load.Unloaded(l.ctx, base, files, options.Force)
	if skipped := len(files) - len(fresh); skipped > 0 {
		l.ctx.Warn(0, "%d files were loaded before and are skipped; COPY_OPTIONS ('force' = 'true') loads them again", skipped)
	}
	if l.format == nil && len(fresh) > 0 && err == nil {
		keys := make([]string, len(fresh))
		for i, f := range fresh {
			keys[i] = f.Name
		}
		for !store.Within(keys[0], key) { // it names a file
			key = path.Dir(key)
		}
		l.folder, err = admin.SurveyFiles(l.ctx, &delta.Table{Store: l.Lake.Store, Dir: key}, keys, nil)
	}
	return fresh, receipts, err
}

// receive takes the client's file, once.
func (l *loading) receive() (_ load.File, err error) {
	if l.upload == nil {
		if l.upload, err = spill.NewFile(l.Env().SpillDir); err != nil {
			return load.File{}, err
		}
		from, err := l.ctx.LoadInfile(l.Path)
		if err != nil {
			return load.File{}, err
		}
		_, err = io.Copy(l.upload, from)
		if err = errors.Join(err, from.Close()); err != nil {
			return load.File{}, err
		}
	}
	size, err := l.upload.Seek(0, io.SeekEnd)
	return load.File{Name: l.Path, Size: size, Open: func(context.Context) (io.ReaderAt, func() error, error) {
		return l.upload, func() error { return nil }, nil
	}}, err
}

func (r *runner) closeUpload() {
	if r.upload != nil {
		_ = r.upload.Close() // nothing in it is wanted
	}
}

// createFrom defines a table that has the files' columns.
func (l *loading) createFrom(base *delta.Snapshot, files []load.File) (*dml.Insert, *delta.Snapshot, error) {
	columns := schema.StructOf()
	if l.folder != nil {
		columns, files = l.folder.Schema.Plain(), nil
	}
	for _, f := range files {
		own, err := l.format.Infer(l.ctx, f)
		if err != nil {
			return nil, nil, err
		}
		columns = load.Widen(columns, own)
	}
	if len(columns.Fields) == 0 {
		return nil, nil, fault.Invalid.New("the files at %s are empty, so they cannot give a new table its columns", l.Path)
	}
	in, err := l.create(l.t, base, delta.NewMetadata(nil, nil), load.Settle(columns), nil)
	if err != nil {
		return nil, nil, err
	}
	after, err := base.With(&in.Definition)
	return in, after, err
}

func (l *loading) input(w *writing, f load.File) (input dml.Input, err error) {
	given := dml.Values{}
	if l.folder != nil {
		err = l.parquetInput(w, f, &input.Plan, given)
	} else {
		var positions []int
		input.Plan.Source, positions, err = l.format.Source(l.ctx, f, w.columns)
		for _, at := range positions {
			given[at] = expr.Column{Slot: expr.Slot(at + 1), Of: w.columns.Fields[at].Type}
		}
	}
	if err == nil {
		input.Values, err = w.inserts(given)
	}
	return input, err
}

func (l *loading) parquetInput(w *writing, f load.File, plan *exec.Plan, given dml.Values) error {
	at := slices.IndexFunc(l.folder.Files, func(add *delta.Add) bool { return add.Path == l.folder.Table.LogPath(f.Name) })
	if at < 0 { // it has no bytes
		plan.Source = exec.Rows{Produce: exec.Produce(nil)}
		return nil
	}
	*plan = load.Parquet(l.folder, l.folder.Files[at], f.Name)
	positions, err := load.MatchAll(w.columns, l.folder.Schema.Names())
	for i := 0; i < len(positions) && err == nil; i++ {
		into := w.columns.Fields[positions[i]]
		given[positions[i]], err = l.t.Cast(expr.Column{Slot: expr.Slot(i + 1), Of: l.folder.Schema.Fields[i].Type}, into.Type, "column "+into.Name)
	}
	return err
}
