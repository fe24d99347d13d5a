package load

import (
	"fmt"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
)

// Parquet returns the rows of one file of a surveyed folder. The slot of each column is its position plus one.
func Parquet(folder *delta.Snapshot, add *delta.Add, name string) exec.Plan {
	scan := &exec.Scan{Snapshot: folder, Files: []*delta.Add{add}, Columns: map[expr.Slot]schema.Path{}}
	for at, f := range folder.Schema.Fields {
		scan.Columns[expr.Slot(at+1)] = schema.Path{f}
	}
	return exec.Plan{Source: scan, Steps: []exec.Step{blamer(name)}}
}

// A blamer says in which file and row a row that is refused lies.
type blamer string

func (name blamer) Then(next exec.Consumer) exec.Consumer {
	return func(b *expr.Batch, rows expr.Rows) error {
		return Blame(next, b, rows, func(row int32) string {
			positions, _ := b.Column(exec.Position) // a scan always has them
			return fmt.Sprintf("%s: row %d", name, column.Fixed[int32](positions)[row]+1)
		})
	}
}
