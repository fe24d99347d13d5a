package parquet

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
)

func damageSamples() (samples [][]byte) {
	for seed := range 12 {
		rng := Seeded(seed)
		table := RandomStruct(rng, 2)
		samples = append(samples, writeWithArrow(table, RandomColumns(rng, table, 40), 25, randomOptions(rng)...))
	}
	return samples
}

// exercise reads and splices a file that may be damaged.
func exercise(t *testing.T, data []byte) {
	err := func() error {
		f, err := openBytes(data)
		if err != nil || f.NumRows() > 1<<16 {
			return err
		}
		table, err := f.Schema()
		if err != nil || len(table.Fields) == 0 {
			return err
		}
		rows, err := scan(data, table, 16)
		if err != nil {
			return err
		}
		drop := randomRows(Seeded(len(data)), f.NumRows())
		var out Buffer
		if _, _, err := f.Splice(context.Background(), &out, Edit{Drop: drop}); err != nil {
			return err
		}
		wantRows(t, "splice of a readable file", Must(scan(out.Bytes(), table, 16)), without(rows, drop))
		return nil
	}()
	if err != nil && (errors.Is(err, fault.Internal) || !strings.Contains(err.Error(), "memory.parquet")) {
		t.Fatalf("not a clear error: %v", err)
	}
}

func FuzzFile(f *testing.F) {
	for _, sample := range damageSamples() {
		f.Add(sample)
	}
	f.Fuzz(exercise)
}

func TestDamagedBytes(t *testing.T) {
	for seed, sample := range damageSamples() {
		rng := Seeded(seed)
		for range 400 {
			damaged := bytes.Clone(sample)
			damaged[rng.IntN(len(damaged))] ^= 1 << rng.IntN(8)
			exercise(t, damaged)
		}
	}
}

func TestChecksumCatchesDamagedValue(t *testing.T) {
	table := schema.StructOf(schema.Optional("v", schema.Of(schema.String)))
	f := Must(openBytes(write(table, []arrow.Array{column.Of(table.Fields[0].Type, "aaa", "middle value", "zzz")})))
	s := newChunkSplicer()
	Check(s.load(f, 0, f.leaves[0]))
	s.in.pages[0].CRC.Set(0x1234)
	if err := s.decoder.open(s.in, &s.in.pages[0]); !errors.Is(err, fault.Corrupt) {
		t.Errorf("got %v", err)
	}
}
