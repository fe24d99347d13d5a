package expr

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// SHA256 is SHA2(x, 256), which runbooks apply to whole columns.
type SHA256 struct{ Of Expr }

// Slots implements Node.
func (h SHA256) Slots(visit func(Slot)) { h.Of.Slots(visit) }

// Type implements Expr.
func (SHA256) Type() schema.Type { return schema.Of(schema.String) }

// Eval implements Expr.
func (h SHA256) Eval(b *Batch, rows Rows) (arrow.Array, error) {
	values, err := h.Of.Eval(b, rows)
	if err != nil {
		return nil, err
	}
	values = column.Flatten(values)
	in, valid := column.PackedOf(values), column.ValidityOf(values)
	out := column.Packed{Data: make([]byte, 0, 2*sha256.Size*len(rows)), Offsets: make([]int32, len(rows)+1)}
	for i := range rows {
		if valid.Valid(i) {
			sum := sha256.Sum256(in.At(i))
			out.Data = hex.AppendEncode(out.Data, sum[:])
		}
		out.Offsets[i+1] = int32(len(out.Data))
	}
	return column.NewBytes(arrow.BinaryTypes.String, out, valid), nil
}
