package tables

import (
	"cmp"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/catalog"
	"dredge/server/auth"
	"dredge/server/dialect"
	"dredge/server/engine"
	"dredge/server/session"
)

func definitionOf(v catalog.View) sql.ViewDefinition {
	return sql.ViewDefinition{Name: v.Name, TextDefinition: v.Query, CreateViewStatement: v.Statement}
}

func (d database) CreateView(ctx *sql.Context, name, query, statement string) error {
	if _, exists, err := d.GetViewDefinition(ctx, name); exists || err != nil {
		return cmp.Or(err, error(sql.ErrExistingView.New(d, name)))
	}
	view := &catalog.View{Database: string(d), Name: name, Query: query, Statement: statement}
	return session.WireError(session.Of(ctx).SetView(ctx, d.named(name), view))
}

func (d database) DropView(ctx *sql.Context, name string) error {
	s := session.Of(ctx)
	if key := engine.TempKey(d.named(name)); s.TempViews[key] != "" {
		delete(s.TempViews, key)
		return nil
	}
	if _, exists, err := d.GetViewDefinition(ctx, name); !exists {
		return cmp.Or(err, error(sql.ErrViewDoesNotExist.New(d, name)))
	}
	return session.WireError(s.SetView(ctx, d.named(name), nil))
}

func (d database) GetViewDefinition(ctx *sql.Context, name string) (sql.ViewDefinition, bool, error) {
	ask := func() (sql.ViewDefinition, error) { return d.view(ctx, name) }
	view, err := session.Noted(session.Of(ctx).Notes, fmt.Sprintf("view %q %q", d, name), nil, ask)
	return view, view.Name != "", session.WireError(err)
}

// view has no name if there is none.
func (d database) view(ctx *sql.Context, name string) (sql.ViewDefinition, error) {
	s := session.Of(ctx)
	if query := s.TempViews[engine.TempKey(d.named(name))]; query != "" {
		return definitionOf(catalog.View{Name: name, Query: query, Statement: "CREATE VIEW " + dialect.QuoteName(name) + " AS " + query}), nil
	}
	view, err := s.View(ctx, d.named(name))
	if view == nil {
		return sql.ViewDefinition{}, err
	}
	if !s.Describing && !s.Listing {
		if err := s.Principal().Require(auth.Need{Privileges: auth.Select, On: d.named(name)}); err != nil {
			return sql.ViewDefinition{}, err
		}
	}
	return definitionOf(*view), nil
}

func (d database) AllViews(ctx *sql.Context) (definitions []sql.ViewDefinition, _ error) {
	views, err := session.Of(ctx).Views(ctx, string(d))
	for _, v := range views {
		definitions = append(definitions, definitionOf(v))
	}
	return definitions, session.WireError(err)
}
