package command

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/lakefmt/store"
	"dredge/server/dialect"
	"dredge/server/engine"
	"dredge/server/events"
)

func (r *runner) dropTables(d *dialect.DropTable) error {
	var found []engine.Located
	for _, name := range d.Names {
		l, err := engine.Located{Name: r.named(name)}, error(nil)
		if !d.Temporary || r.Temporary(l.Name) != nil {
			l, err = r.Locate(r.ctx, l.Name)
		}
		switch {
		case err == nil && l.Exists:
			found = append(found, l)
		case err != nil && !errors.Is(err, fault.NoDatabase):
			return err
		case !d.IfExists:
			return cmp.Or(err, l.ErrMissing())
		}
	}
	for _, l := range found {
		if l.Temporary {
			r.SetTemporary(l.Name, nil)
		} else if err := r.Lake.Drop(r.ctx, l.Table); err != nil {
			return err
		}
	}
	return nil
}

// dropViews drops none unless all exist, as in MySQL.
func (r *runner) dropViews(d *dialect.DropView) error {
	var stored []engine.Name
	for _, name := range d.Names {
		view, err := r.View(r.ctx, r.named(name))
		switch {
		case r.TempViews[engine.TempKey(r.named(name))] != "":
		case err != nil:
			return err
		case view != nil:
			stored = append(stored, r.named(name))
		case !d.IfExists:
			return sql.ErrViewDoesNotExist.New(r.named(name).Database, name.Table)
		}
	}
	for _, name := range d.Names {
		delete(r.TempViews, engine.TempKey(r.named(name)))
	}
	for _, name := range stored {
		if err := r.SetView(r.ctx, name, nil); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) createDatabase(d *dialect.CreateDatabase) error {
	_, err := r.Lake.Database(r.ctx, d.Name)
	switch exists := err == nil || catalog.IsReserved(d.Name); {
	case exists && d.IfNotExists:
		return nil
	case exists:
		return sql.ErrDatabaseExists.New(d.Name)
	case !errors.Is(err, fault.NoDatabase):
		return err
	}
	r.affected = 1
	return r.Lake.CreateDatabase(r.ctx, d.Name)
}

func (r *runner) dropDatabase(d *dialect.DropDatabase) error {
	name, err := r.Lake.Database(r.ctx, d.Name)
	switch {
	case catalog.IsReserved(d.Name) || name == catalog.MainDatabase || slices.Contains(store.Mounts(r.Lake.Store), name):
		return fault.Denied.New("database %s cannot be dropped", d.Name)
	case errors.Is(err, fault.NoDatabase) && d.IfExists:
		return nil
	case err != nil:
		return err
	}
	names, err := r.Lake.Tables(r.ctx, name)
	if err != nil {
		return err
	}
	if len(names) > 0 && !d.Cascade {
		return fault.Invalid.New("database %s has %d tables; to drop them too, add CASCADE", name, len(names))
	}
	// A clone has to go before its source, so go round until nothing more can be dropped.
	for r.affected = int64(len(names)); len(names) > 0; {
		before := len(names)
		names = slices.DeleteFunc(names, func(table string) bool {
			dropErr := r.Lake.Drop(r.ctx, r.Lake.At(path.Join(name, table)))
			err = cmp.Or(dropErr, err)
			return dropErr == nil
		})
		if len(names) == before {
			return err
		}
	}
	if err := r.Lake.DropDatabase(r.ctx, name); err != nil && r.affected > 0 {
		return fmt.Errorf("its tables have been dropped, but %w", err)
	} else if err != nil {
		return err
	}
	return events.Change(r.ctx, r.Lake, func(all []events.Event) ([]events.Event, error) {
		return slices.DeleteFunc(all, func(e events.Event) bool { return e.Database == name }), nil
	})
}
