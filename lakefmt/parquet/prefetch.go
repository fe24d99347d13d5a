package parquet

import (
	"cmp"
	"slices"

	"dredge/lakefmt/store"
)

// Prefetches reports whether the file's storage gains by being told what will be read.
func (f *File) Prefetches() bool {
	_, ok := f.reader.(store.Prefetcher)
	return ok
}

// prefetch tells storage of some chunks, in the order in which the file has them.
func (f *File) prefetch(list func(ask func(group int, leaf *node))) {
	ahead, ok := f.reader.(store.Prefetcher)
	if !ok {
		return
	}
	var spans []store.Span
	list(func(group int, leaf *node) {
		meta := &f.footer.RowGroups[group].Columns[leaf.index].Meta
		spans = append(spans, store.Span{Offset: meta.start(), Length: meta.CompressedBytes})
	})
	slices.SortFunc(spans, func(a, b store.Span) int { return cmp.Compare(a.Offset, b.Offset) })
	ahead.Prefetch(slices.Compact(spans)...)
}

// Prefetch says that some columns are about to be read, in the chosen row groups.
func (f *File) Prefetch(columns []*Column, chosen func(group int) bool) {
	f.prefetch(func(ask func(int, *node)) {
		for g := range f.groups {
			if !chosen(g) {
				continue
			}
			for _, c := range columns {
				for _, leaf := range c.leaves {
					ask(g, leaf)
				}
			}
		}
	})
}

// PrefetchAll says that every column is.
func (f *File) PrefetchAll() {
	f.Prefetch([]*Column{{leaves: f.leaves}}, func(int) bool { return true })
}

// prefetchIndexes asks for the page indexes, which lie together and are read a few bytes at a time.
func (f *File) prefetchIndexes() {
	ahead, ok := f.reader.(store.Prefetcher)
	if !ok {
		return
	}
	start, total := f.size, int64(0)
	for _, group := range f.footer.RowGroups {
		for i := range group.Columns {
			if ref := &group.Columns[i]; ref.OffsetIndexLength > 0 {
				start = min(start, ref.OffsetIndexOffset, cmp.Or(ref.ColumnIndexOffset, start))
				total += int64(ref.OffsetIndexLength) + int64(ref.ColumnIndexLength)
			}
		}
	}
	ahead.Prefetch(store.Span{Offset: start, Length: total})
}
