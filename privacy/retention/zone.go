package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
)

var zones = catalog.SystemTable{Name: "raw_zones", Format: 2, Columns: schema.Columns("name, location, days long, dated_by, retain_reason")}

// A Zone is a folder outside all tables, whose files expire or are exempt from erasure.
type Zone struct {
	Name, Dir string
	// Days is zero if its files are kept for ever.
	Days int64
	// DatedBy, unless empty, is how a file's path spells its date.
	DatedBy string
	// RetainReason, unless empty, is why an erasure does not search it.
	RetainReason string
}

func zoneOf(row []any) Zone {
	reason, _ := row[4].(string)
	return Zone{row[0].(string), row[1].(string), row[2].(int64), row[3].(string), reason}
}

// Zones lists a lake's, in order of creation.
func Zones(ctx context.Context, lake *catalog.Lake) (all []Zone, _ error) {
	rows, err := zones.All(ctx, lake)
	for _, row := range rows {
		all = append(all, zoneOf(row))
	}
	return all, err
}

// MaxDays is the longest retention short of for ever.
const MaxDays = 99_999

// Create stores a zone. It fails with fault.Exists if one has its name.
func (z Zone) Create(ctx context.Context, lake *catalog.Lake) error {
	if _, err := parsePattern(z.DatedBy); err != nil {
		return err
	}
	return zones.Rewrite(ctx, lake, func(rows [][]any) ([][]any, error) {
		for _, row := range rows {
			other := zoneOf(row)
			if strings.EqualFold(other.Name, z.Name) {
				return nil, fault.Exists.New("raw zone %s already exists", z.Name)
			}
			if err := z.checkNoOverlap(lake, other); err != nil {
				return nil, err
			}
		}
		return append(rows, []any{z.Name, z.Dir, z.Days, z.DatedBy, column.NullIfZero(z.RetainReason)}), z.checkApart(ctx, lake)
	})
}

// DropZone forgets a zone, leaves its files, and reports whether there was one.
func DropZone(ctx context.Context, lake *catalog.Lake, name string) (found bool, _ error) {
	err := zones.Rewrite(ctx, lake, func(rows [][]any) ([][]any, error) {
		before := len(rows)
		rows = slices.DeleteFunc(rows, func(row []any) bool { return strings.EqualFold(zoneOf(row).Name, name) })
		found = len(rows) < before
		return rows, nil
	})
	return found, err
}

// checkNoOverlap refuses two zones that share files, under whatever names.
func (z Zone) checkNoOverlap(lake *catalog.Lake, other Zone) error {
	own, err := lake.RealDir(z.Dir)
	if err != nil {
		return err
	}
	theirs, err := lake.RealDir(other.Dir)
	if errors.Is(err, fault.Denied) { // that zone has no files that could be shared
		return nil
	}
	if err != nil {
		return err
	}
	if own == theirs || store.Within(own, theirs) || store.Within(theirs, own) {
		return fault.Invalid.New("the folder %s overlaps raw zone %s", z.Dir, other.Name)
	}
	return nil
}

// checkExpirable repeats the checks of Create, since tables and links may have come since.
func (z Zone) checkExpirable(ctx context.Context, lake *catalog.Lake) error {
	all, err := Zones(ctx, lake)
	if err != nil {
		return err
	}
	for _, other := range all {
		if other.Name == z.Name {
			continue
		}
		if err := z.checkNoOverlap(lake, other); err != nil {
			return err
		}
	}
	return z.checkApart(ctx, lake)
}

// checkApart refuses a zone that is in a table, holds one, or holds a file that one uses.
func (z Zone) checkApart(ctx context.Context, lake *catalog.Lake) error {
	if z.Days == 0 && z.isInHiddenFolder() {
		return nil
	}
	_, isTable, err := lake.Find(ctx, z.Dir)
	if isTable {
		err = fault.Invalid.New("the folder %s is a table", z.Dir)
	}
	if err = cmp.Or(err, lake.CheckOutsideTables(ctx, z.Dir)); err != nil {
		return fmt.Errorf("a raw zone cannot overlap a table: %w", err)
	}
	borrowed, _, err := lake.Borrowed(ctx, &delta.Table{Store: lake.Store, Dir: z.Dir})
	for _, user := range borrowed {
		return fault.Invalid.New("a raw zone cannot overlap a table: %s uses files in %s", user, z.Dir)
	}
	return err
}

// isInHiddenFolder reports whether the zone lies where no table keeps rows, even if that is within a table's
// folder. Streams often keep their checkpoints there.
func (z Zone) isInHiddenFolder() bool {
	return slices.ContainsFunc(strings.Split(z.Dir, "/"), func(name string) bool {
		return store.Entry{Name: name, IsDir: true}.Hidden() && name != delta.ChangeDir
	})
}

// A File is one that has expired.
type File struct {
	Key  string
	Size int64
}

// Expire deletes, unless it is a dry run, the files that are older than the zone's days, and the folders that this empties.
func (z Zone) Expire(ctx context.Context, lake *catalog.Lake, now time.Time, dryRun bool) (expired []File, _ error) {
	if z.Days == 0 {
		return nil, nil
	}
	dated, err := parsePattern(z.DatedBy)
	if err = cmp.Or(err, z.checkExpirable(ctx, lake)); err != nil {
		return nil, err
	}
	isOld := func(key string, modified time.Time) bool {
		return !cmp.Or(dated.end(strings.TrimPrefix(key, z.Dir), modified), modified).After(now.AddDate(0, 0, -int(z.Days)))
	}
	err = store.Walk(ctx, lake.Store, z.Dir, func(dir string, entries []store.Entry) ([]store.Entry, error) {
		for _, e := range entries {
			// What a link leads to may be a table's.
			if key := path.Join(dir, e.Name); !e.IsDir && !e.IsLink {
				info, err := e.Info, error(nil)
				if info.Modified.IsZero() {
					info, err = lake.Store.Stat(ctx, key)
				}
				if err != nil && !errors.Is(err, fs.ErrNotExist) {
					return nil, err
				}
				if err == nil && isOld(key, info.Modified) {
					expired = append(expired, File{key, info.Size})
				}
			}
		}
		return slices.DeleteFunc(entries, func(e store.Entry) bool { return !e.IsDir || e.IsLink }), nil
	})
	if errors.Is(err, fs.ErrNotExist) { // nothing has landed yet
		return nil, nil
	} else if err != nil || dryRun {
		return expired, err
	}
	slices.SortFunc(expired, func(a, b File) int { return strings.Compare(a.Key, b.Key) })
	keys := make([]string, len(expired))
	for i, f := range expired {
		keys[i] = f.Key
	}
	if err := lake.Store.Delete(ctx, keys...); err != nil {
		return nil, err
	}
	for i, key := range keys {
		if i == 0 || path.Dir(key) != path.Dir(keys[i-1]) {
			store.DeleteEmpty(ctx, lake.Store, path.Dir(key), z.Dir)
		}
	}
	isClear := store.Purge(ctx, lake.Store, z.Dir+"/", func(r store.Remnant) bool {
		_, deleted := slices.BinarySearch(keys, r.Key)
		return deleted || r.Kind != store.DeleteMarker && isOld(r.Key, r.Written)
	})
	if !isClear {
		slog.Warn("the bucket may still keep old versions of a raw zone's expired files", "zone", z.Name)
	}
	return expired, lake.Store.Sync()
}
