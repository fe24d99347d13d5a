package parquet

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"dredge/lakefmt/column"
)

// rewritePage compacts a page in its own encoding. stats are the page's old
// statistics, if the chunk has a column index.
func (s *chunkSplicer) rewritePage(p *page, drops []uint8, stats indexedPage, force bool) error {
	d, leaf := &s.decoder, s.in.leaf
	if err := d.open(s.in, p); err != nil {
		return err
	}
	touched := drops != nil
	if !touched {
		drops = make([]uint8, p.entries)
	}
	entries, valueDrops := p.entries-countOf(drops, 1), s.dropsOfValues(drops)
	present := len(valueDrops) - countOf(valueDrops, 1)
	s.droppedNulls += int64((p.entries - d.present) - (entries - present))
	stats.nulls.Set(int64(entries - present))
	stats.allNull = present == 0

	s.rep, s.def = withoutDrops(s.rep, d.rep, drops), s.compactDefinitions(drops, entries, present)
	s.encoder.start(leaf, p.form(), entries, s.rep, s.def)
	changed, err := true, error(nil)
	if isDictionary(p.encoding) {
		changed, err = s.compactIndexes(valueDrops, &stats.bounds)
	} else {
		err = s.compactValues(valueDrops, &stats.bounds)
	}
	switch {
	case err != nil || entries == 0:
		return err
	case !touched && !changed && !force:
		// Some writers take a page's statistics from the whole dictionary.
		s.work.PagesCopied++
		s.out.add(s.encoder.spell(s.out, *p), stats)
		return nil
	}
	if present == 0 {
		stats.bounds = bounds{}
	}
	rewritten, err := s.encoder.finish(s.out)
	s.work.PagesRewritten++
	s.out.add(rewritten, stats)
	return err
}

func (s *chunkSplicer) compactDefinitions(drops []uint8, entries, present int) []uint8 {
	d := &s.decoder
	if len(d.def) > 0 && (d.present == len(d.def) || d.present == 0 && s.in.leaf.def == 1) && (present == entries || present == 0) {
		return append(s.def[:0], d.def[:entries]...) // all the same
	}
	return withoutDrops(s.def, d.def, drops)
}

// dropsOfValues narrows the drops of the open page's entries to those that have a value.
func (s *chunkSplicer) dropsOfValues(drops []uint8) []uint8 {
	d := &s.decoder
	if d.present == len(drops) || d.present == 0 {
		return drops[:d.present]
	}
	out, at, maxLevel := column.Sized(s.valueDrops, len(drops)), 0, s.in.leaf.def
	s.valueDrops = out
	if !areFew(drops) {
		for i, def := range d.def {
			out[at] = drops[i]
			at += int(column.Bit(def == maxLevel))
		}
		return out[:at]
	}
	clear(out)
	for start, end := range keptRuns(drops) {
		if at += countOf(d.def[start:end], maxLevel); end < len(drops) && d.def[end] == maxLevel {
			out[at] = 1
			at++
		}
	}
	return out[:at]
}

// areFew reports whether it is quicker to go from drop to drop than through every entry.
func areFew(drops []uint8) bool { return countOf(drops, 1) < len(drops)/32 }

// keptRuns yields the range before each drop, and the one after the last.
func keptRuns(drops []uint8) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(drops); {
			kept := bytes.IndexByte(drops[start:], 1)
			if kept < 0 {
				kept = len(drops) - start
			}
			if !yield(start, start+kept) {
				return
			}
			start += kept + 1
		}
	}
}

// withoutDrops copies the values that are not dropped. dst may be values itself.
func withoutDrops[T uint8 | int32 | int64](dst, values []T, drops []uint8) []T {
	dst, drops = column.Sized(dst, len(values)), drops[:len(values)]
	at := 0
	if areFew(drops) {
		for start, end := range keptRuns(drops) {
			at += copy(dst[at:], values[start:end])
		}
		return dst[:at]
	}
	for i, drop := range drops {
		dst[at] = values[i]
		at += int(1 - drop)
	}
	return dst[:at]
}

// compactIndexes reports whether any remaining index had to be renumbered.
func (s *chunkSplicer) compactIndexes(drops []uint8, pageBounds *bounds) (moved bool, err error) {
	indexes, err := s.decoder.indexes()
	if err != nil {
		return false, err
	}
	indexes = withoutDrops(indexes, indexes, drops)
	entries := s.in.dictionary.entries
	if s.moves == nil {
		// Every value that the page's bounds could show is still in the chunk.
		// An index that is out of range stays so at the width that it had.
		if len(indexes) > 0 {
			entries = max(entries, 1<<min(31, s.decoder.encoded[0]))
		}
		s.encoder.body = appendIndexes(s.encoder.body, indexes, entries)
		return false, nil
	}
	var differences int32
	for i, index := range indexes {
		indexes[i] = s.moves[index]
		differences |= index ^ indexes[i]
	}
	if s.index.hasBounds {
		s.kept.Reset(s.entries.Width)
		s.kept.AppendRows(&s.entries, indexes)
		*pageBounds = bounds{}
		pageBounds.addAll(s.in.leaf.order, &s.kept)
	}
	s.encoder.body = appendIndexes(s.encoder.body, indexes, s.entries.Len())
	return differences != 0, nil
}

func (s *chunkSplicer) compactValues(drops []uint8, pageBounds *bounds) (err error) {
	d, e, leaf := &s.decoder, &s.encoder, s.in.leaf
	start := len(e.body)
	s.gone.Reset(leaf.width)
	s.goneRows = positionsOf(s.goneRows, drops)
	if d.page.encoding == format.Plain && leaf.width == 0 {
		e.body, err = s.compactByteArrays(e.body)
	} else {
		e.body, err = s.compactDecoded(e.body, drops)
	}
	if err != nil {
		return err
	}
	var dropped bounds
	dropped.addAll(leaf.order, &s.gone)
	s.dropped.merge(leaf.order, dropped)
	s.lost = s.lost || len(s.goneRows) > 0
	if s.index.hasBounds && pageBounds.mayShow(leaf.order, dropped) {
		kept, err := decodeValues(&d.valuesBuf, leaf, d.page.encoding, e.body[start:], len(drops)-len(s.goneRows))
		*pageBounds = bounds{}
		pageBounds.addAll(leaf.order, &kept)
		return err
	}
	return nil
}

// positionsOf lists the positions of the ones, eight flags at a time.
func positionsOf(positions []int32, flags []uint8) []int32 {
	positions = positions[:0]
	at := 0
	for ; at+64 <= len(flags); at += 64 {
		var set uint64
		for i := range 8 {
			set |= uint64(gatherBits(binary.LittleEndian.Uint64(flags[at+8*i:]))) << (8 * i)
		}
		for ; set != 0; set &= set - 1 {
			positions = append(positions, int32(at+bits.TrailingZeros64(set)))
		}
	}
	for ; at < len(flags); at++ {
		if flags[at] == 1 {
			positions = append(positions, int32(at))
		}
	}
	return positions
}

// compactByteArrays copies the runs of PLAIN byte arrays between dropped ones.
func (s *chunkSplicer) compactByteArrays(dst []byte) ([]byte, error) {
	src, at, next := s.decoder.encoded, 0, 0
	skip := func(n int) bool {
		for range n {
			if at+4 > len(src) {
				return false
			}
			at += 4 + int(binary.LittleEndian.Uint32(src[at:]))
		}
		return at <= len(src)
	}
	for _, gone := range append(s.goneRows, int32(s.decoder.present)) {
		run := at
		if !skip(int(gone) - next) {
			return nil, errValues
		}
		dst, run, next = append(dst, src[run:at]...), at, int(gone)+1
		if int(gone) < s.decoder.present {
			if !skip(1) {
				return nil, errValues
			}
			s.gone.Append(src[run+4 : at])
		}
	}
	return dst, nil
}

// compactDecoded serves every other encoding. PLAIN numbers decode to a view of the page.
func (s *chunkSplicer) compactDecoded(dst []byte, drops []uint8) ([]byte, error) {
	values, err := s.decoder.values()
	if err != nil {
		return nil, err
	}
	s.gone.AppendRows(&values, s.goneRows)
	kept := &s.kept
	kept.Reset(values.Width)
	switch values.Width {
	case 4:
		kept.Data = compactAs[int32](kept.Data, values.Data, drops)
	case 8:
		kept.Data = compactAs[int64](kept.Data, values.Data, drops)
	default:
		next := 0
		for _, gone := range append(s.goneRows, int32(len(drops))) {
			kept.AppendRange(&values, next, int(gone))
			next = int(gone) + 1
		}
	}
	return appendValues(dst, s.in.leaf, s.decoder.page.encoding, kept)
}

func compactAs[T int32 | int64](dst, values, drops []uint8) []byte {
	dst = column.Sized(dst, len(values))
	return dst[:len(column.Recast[byte](withoutDrops(column.Recast[T](dst), column.Recast[T](values), drops)))]
}
