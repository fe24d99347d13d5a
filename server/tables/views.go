package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/server/dialect"
	"dredge/server/session"
)

func definitionOf(v catalog.View) sql.ViewDefinition {
	return sql.ViewDefinition{Name: v.Name, TextDefinition: v.Query, CreateViewStatement: v.Statement}
}

func (d database) CreateView(ctx *sql.Context, name, query, statement string) error {
	if catalog.IsReserved(string(d)) {
		return session.WireError(fault.Denied.New("database %s cannot hold views", d))
	}
	if _, exists, err := d.GetViewDefinition(ctx, name); exists || err != nil {
		return cmp.Or(err, error(sql.ErrExistingView.New(d, name)))
	}
	isReplaced := func(v catalog.View) bool { return v.Is(string(d), name) }
	defer session.Of(ctx).Txn(ctx).Refresh()
	return session.WireError(session.Of(ctx).Lake.ChangeViews(ctx, isReplaced, catalog.View{Database: string(d), Name: name, Query: query, Statement: statement}))
}

func (d database) DropView(ctx *sql.Context, name string) error {
	s := session.Of(ctx)
	if key := session.TempKey(string(d), name); s.TempViews[key] != "" {
		delete(s.TempViews, key)
		return nil
	}
	if _, exists, err := d.GetViewDefinition(ctx, name); !exists {
		return cmp.Or(err, error(sql.ErrViewDoesNotExist.New(d, name)))
	}
	defer s.Txn(ctx).Refresh()
	return session.WireError(s.Lake.ChangeViews(ctx, func(v catalog.View) bool { return v.Is(string(d), name) }))
}

func (d database) GetViewDefinition(ctx *sql.Context, name string) (sql.ViewDefinition, bool, error) {
	view, err := session.Noted(session.Of(ctx).Notes, fmt.Sprintf("view %q %q", d, name), nil, func() (sql.ViewDefinition, error) { return d.view(ctx, name) })
	return view, view.Name != "", err
}

// view has no name if there is none.
func (d database) view(ctx *sql.Context, name string) (sql.ViewDefinition, error) {
	s, key := session.Of(ctx), session.TempKey(string(d), name)
	if query := s.TempViews[key]; query != "" {
		return definitionOf(catalog.View{Name: name, Query: query, Statement: "CREATE VIEW " + dialect.QuoteName(name) + " AS " + query}), nil
	}
	views, err := d.AllViews(ctx)
	at := slices.IndexFunc(views, func(v sql.ViewDefinition) bool { return strings.EqualFold(v.Name, name) })
	if at < 0 || s.TempTables[key] != nil {
		return sql.ViewDefinition{}, err
	}
	return views[at], nil
}

func (d database) AllViews(ctx *sql.Context) (definitions []sql.ViewDefinition, _ error) {
	views, err := session.Of(ctx).Txn(ctx).Views(ctx)
	for _, v := range views {
		if strings.EqualFold(v.Database, string(d)) {
			definitions = append(definitions, definitionOf(v))
		}
	}
	return definitions, session.WireError(err)
}
