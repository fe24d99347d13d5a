package catalog

import (
	"context"
	"slices"
	"strings"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
)

var views = SystemTable{Name: "views", Format: 1, Columns: schema.Columns("database_name, view_name, query, statement")}

// A View is a stored query, and the statement that created it.
type View struct{ Database, Name, Query, Statement string }

// Is reports whether the view has a name, in any letter case.
func (v View) Is(database, name string) bool {
	return strings.EqualFold(v.Database, database) && strings.EqualFold(v.Name, name)
}

// Views lists the views of all databases. Callers must not change the list.
func (l *Lake) Views(ctx context.Context) ([]View, error) {
	s, err := views.Latest(ctx, l)
	if err != nil {
		return nil, err
	}
	return l.viewsOf(ctx, s)
}

type knownViews struct {
	snapshot *delta.Snapshot
	views    []View
}

func (l *Lake) viewsOf(ctx context.Context, s *delta.Snapshot) ([]View, error) {
	if known := l.views.Load(); known != nil && known.snapshot == s {
		return known.views, nil
	}
	rows, err := readRows(ctx, s, s.Files, views.Columns.Fields)
	if err != nil {
		return nil, err
	}
	all := make([]View, len(rows))
	for i, row := range rows {
		all[i] = viewOf(row)
	}
	l.views.Store(&knownViews{s, all})
	return all, nil
}

// ChangeViews drops the views that gone accepts, and adds some.
func (l *Lake) ChangeViews(ctx context.Context, gone func(View) bool, added ...View) error {
	return views.Rewrite(ctx, l, func(rows [][]any) ([][]any, error) {
		rows = slices.DeleteFunc(rows, func(row []any) bool { return gone(viewOf(row)) })
		for _, v := range added {
			rows = append(rows, []any{v.Database, v.Name, v.Query, v.Statement})
		}
		return rows, nil
	})
}

func viewOf(row []any) View {
	return View{row[0].(string), row[1].(string), row[2].(string), row[3].(string)}
}
