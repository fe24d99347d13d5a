package parquet

import (
	"bytes"
	"slices"

	"dredge/lakefmt/column"
)

// repairDictionary removes every entry that no remaining row uses.
//
// Asking only which entries are in use, and not whose they were, also clears
// the values that a writer put into dictionaries of row groups that never
// held them, and keeps each chunk independent of all others.
func (s *chunkSplicer) repairDictionary() error {
	if s.in.dictionary == nil {
		return nil
	}
	alive, err := s.findAlive()
	if err != nil || bytes.IndexByte(alive, 0) < 0 {
		return err
	}
	entries, err := s.decoder.entriesOf(s.in)
	if err != nil {
		return err
	}
	order, dead := s.renumber(alive)
	s.movesBuf = column.Sized(s.movesBuf, len(alive))
	s.moves = s.movesBuf
	for to, from := range order {
		s.moves[from] = int32(to)
	}
	s.entries.Reset(entries.Width)
	s.entries.AppendRows(&entries, order)

	s.gone.Reset(entries.Width)
	s.gone.AppendRows(&entries, dead)
	s.dropped.addAll(s.in.leaf.order, &s.gone)
	s.lost = true
	return s.encoder.setDictionary(s.out, s.in.dictionary.form(), &s.entries)
}

// findAlive marks the entries in use. It stops once it has seen them all,
// which for most columns is within the first page.
func (s *chunkSplicer) findAlive() ([]uint8, error) {
	s.alive = column.Sized(s.alive, s.in.dictionary.entries)
	clear(s.alive)
	alive, unseen := s.alive, 0
	return alive, s.eachPage(func(_ int, p *page, drops []uint8) (bool, error) {
		if !isDictionary(p.encoding) {
			return true, nil
		}
		if err := s.decoder.open(s.in, p); err != nil {
			return false, err
		}
		indexes, err := s.decoder.indexes()
		if err != nil {
			return false, err
		}
		if drops != nil {
			indexes = withoutDrops(indexes, indexes, s.dropsOfValues(drops))
		}
		for _, index := range indexes {
			if uint(index) >= uint(len(alive)) {
				return false, errIndex
			}
			alive[index] = 1
		}
		next := bytes.IndexByte(alive[unseen:], 0)
		unseen += next
		return next >= 0, nil
	})
}

// renumber returns the live entries in their new order, and the dead ones.
//
// A few holes are filled from the end, so that pages which use no moved entry
// can still be copied. With many, nearly every page changes anyway, and
// closing the holes in order keeps the dictionary as compressible as it was.
func (s *chunkSplicer) renumber(alive []uint8) (order, dead []int32) {
	s.order, s.goneRows = column.Sized(s.order, len(alive)), column.Sized(s.goneRows, len(alive))
	order, dead, live := s.order, s.goneRows, 0
	for i, isAlive := range alive {
		order[live], dead[i-live] = int32(i), int32(i)
		live += int(isAlive)
	}
	if order, dead = order[:live], dead[:len(alive)-live]; len(dead) > 16 {
		return order, dead
	}
	last := slices.Clone(order[max(0, live-len(dead)):])
	for i := range order {
		if order[i] = int32(i); alive[i] == 0 {
			order[i], last = last[len(last)-1], last[:len(last)-1]
		}
	}
	return order, dead
}
