package search

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
	"dredge/privacy/inventory"
)

// seeker looks for identifiers of some kinds as whole values, and in strings for a mention of any.
func (s *searcher) seeker(leaf parquet.Leaf, kinds ...string) parquet.Seeker {
	m, find := s.Matcher, s.Matcher.Texts
	if leaf.IsNumber {
		find, kinds = m.Numbers, slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return !m.HasNumbers(kind) })
	}
	if len(kinds) == 0 && (leaf.IsNumber || !m.SeeksText()) {
		return nil
	}
	return func(values column.Packed) (found []int32) {
		if !leaf.IsNumber {
			found = m.Mentions(values)
		}
		for _, kind := range kinds {
			found = append(found, find(kind, values)...)
		}
		slices.Sort(found)
		return slices.Compact(found)
	}
}

// A leafRole is what a stored leaf is to the table. One that has none was dropped.
type leafRole struct {
	column string
	kinds  []string
}

func rolesOf(t *inventory.Table, f *datafile.File) map[int]leafRole {
	roles, s := map[int]leafRole{}, t.Snapshot
	all := schema.StructOf(slices.Concat(s.Schema.Fields, datafile.RowColumns(s), []schema.Field{delta.ChangeType})...)
	for _, path := range all.Paths() {
		c, err := f.Column(path, s.ByID())
		if err != nil || path.Last().Type.Kind == schema.Struct {
			continue // a column that is stored as another type is one of a table that was replaced
		}
		role := leafRole{column: path.String()}
		for _, id := range t.Identifiers {
			if id.Path.String() == role.column {
				role.kinds = append(role.kinds, id.Kind)
			}
		}
		for _, leaf := range c.Leaves() {
			roles[leaf] = role
		}
	}
	return roles
}

// dataProbe examines a data file. It is live if it is one of the table's now.
func (s *searcher) dataProbe(t *inventory.Table, add *delta.Add, isLive bool) *probe {
	key, _ := t.Key(add.Path) // opening the file reports a bad path
	f := Finding{Table: t, Key: key}
	if isLive {
		f.Live = add
	}
	return &probe{Finding: f, file: add, examine: func(ctx context.Context, found *Finding) error {
		defer s.Env.Progress.Done.Add(add.Size)
		unstamped := *add // so that no cache answers for storage
		unstamped.ModificationTime = 0
		f, err := datafile.Open(ctx, t.Snapshot, &unstamped)
		if err != nil {
			return err
		}
		defer f.Close()
		s.count(f.Size())
		if err := s.examineData(ctx, f, found); err != nil || found.Place == "" || isLive {
			return err
		}
		if found.Place = FormerFile; store.Within(key, path.Join(t.Dir, delta.ChangeDir)) {
			found.Place = ChangeFile
		}
		return nil
	}}
}

func (s *searcher) examineData(ctx context.Context, f *datafile.File, found *Finding) error {
	t, roles := found.Table, rolesOf(found.Table, f)
	search := parquet.Search{Bytes: s.Matcher.InMetadata, Values: func(leaf parquet.Leaf) parquet.Seeker {
		if role, known := roles[leaf.Index]; known || len(t.Identifiers) == 0 {
			return s.seeker(leaf, role.kinds...)
		}
		return s.seeker(leaf, s.Matcher.Kinds()...) // its tags went with it
	}}
	if since, suspect := s.Suspect[t.Dir]; suspect {
		info, err := s.store.Stat(ctx, found.Key)
		if search.Unused = !info.Modified.After(since); err != nil {
			return err
		}
	}
	seen, err := f.Search(ctx, search)
	if err != nil {
		return err
	}
	slices.SortStableFunc(seen.Rows, func(a, b parquet.LeafRows) int { return a.Index - b.Index })
	rows, err := s.rowsOfCondition(t, f)
	var columns []string
	var inDropped bool
	for _, in := range seen.Rows {
		if role, known := roles[in.Index]; known {
			rows, columns = append(rows, in.Rows...), append(columns, role.column)
		} else {
			inDropped = true
		}
	}
	if s.inPartition(t, f.Add.PartitionValues) {
		rows, columns = slices.Clone(column.All(f.NumRows())), append(columns, t.Snapshot.Metadata.PartitionColumns...)
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	found.Rows, found.Detail = int64(len(rows)), strings.Join(slices.Compact(columns), ", ")
	visible := slices.DeleteFunc(rows, func(row int32) bool { return f.Hidden != nil && f.Hidden[row] == 1 })

	switch {
	case len(visible) > 0:
		found.Place, found.Rows = LiveRows, int64(len(visible))
	case found.Rows > 0:
		found.Place = HiddenRows
	case inDropped:
		found.Place = DroppedColumn
	case seen.InDictionary || seen.Unused:
		found.Place = Dictionary
	case seen.InMetadata || s.inAction(t, f.Add) || store.Within(found.Key, t.Dir) && s.inPath(t, inventory.Item{Key: found.Key}):
		found.Place = Metadata
	}
	return err
}

func (s *searcher) inAction(t *inventory.Table, add *delta.Add) bool {
	texts := []string{add.Stats}
	for _, value := range add.Tags {
		texts = append(texts, value)
	}
	return s.inStatistics(t, add) || s.Matcher.InText([]byte(strings.Join(texts, "\n")))
}

// rowsOfCondition lists the rows that an ERASE FROM meant.
func (s *searcher) rowsOfCondition(t *inventory.Table, f *datafile.File) (rows []int32, err error) {
	for g := 0; t.Condition != nil && g < len(f.Groups()) && err == nil; g++ {
		err = f.EachRowIn(g, t.Condition, nil, func(columns []arrow.Array, positions []int32) error {
			for _, at := range s.Matcher.Tuples(column.Tuples(columns, len(positions))) {
				rows = append(rows, positions[at])
			}
			return nil
		})
	}
	return rows, err
}
