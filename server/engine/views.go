package engine

import (
	"context"
	"slices"
	"strings"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/server/auth"
)

// A view runs with the privileges and the masks of whoever reads it, so its own are only for its text.

// Views lists those of a database that the principal may know of.
func (s *Session) Views(ctx context.Context, database string) (visible []catalog.View, _ error) {
	all, err := s.txn.Views(ctx)
	for _, v := range all {
		if strings.EqualFold(v.Database, database) && s.principal.Sees(Name{Database: database, Table: v.Name}) {
			visible = append(visible, v)
		}
	}
	return visible, err
}

func (s *Session) view(ctx context.Context, name Name) (*catalog.View, error) {
	all, err := s.txn.Views(ctx)
	if at := slices.IndexFunc(all, func(v catalog.View) bool { return v.Is(name.Database, name.Table) }); at >= 0 {
		return &all[at], nil
	}
	return nil, err
}

// View returns nil if there is none of that name that the principal may know of.
func (s *Session) View(ctx context.Context, name Name) (*catalog.View, error) {
	if !s.principal.Sees(name) || s.Temporary(name) != nil {
		return nil, nil
	}
	return s.view(ctx, name)
}

// SetView stores a view, which takes CREATE VIEW, or with nil drops one, which takes DROP.
func (s *Session) SetView(ctx context.Context, name Name, view *catalog.View) error {
	need, added := auth.Need{Privileges: auth.Drop, On: name}, []catalog.View(nil)
	if view != nil {
		need.Privileges, added = auth.CreateView, append(added, *view)
	}
	if err := s.principal.Require(need); err != nil {
		return err
	}
	if catalog.IsReserved(name.Database) {
		return fault.Denied.New("database %s cannot hold views", name.Database)
	}
	if err := s.StandAlone(ctx); err != nil {
		return err
	}
	defer s.txn.Refresh()
	return s.engine.lake.ChangeViews(ctx, func(v catalog.View) bool { return v.Is(name.Database, name.Table) }, added...)
}
