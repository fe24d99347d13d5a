package exec

import (
	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/lakefmt/schema"
)

// Masks keep a scan's reader from the stored values of some columns.
type Masks interface {
	// Of returns nil for a column or a struct field that is shown as it is.
	Of(schema.Path) *Mask
}

// A Mask makes what is shown from what is Stored. With nothing stored, that is NULL and nothing is read.
type Mask struct {
	Stored schema.Path
	Apply  func(arrow.Array) arrow.Array
}

// MaskOf returns the mask on a slot, or nil.
func (s *Scan) MaskOf(slot expr.Slot) *Mask {
	if s.Masks == nil || s.Columns[slot] == nil {
		return nil
	}
	return s.Masks.Of(s.Columns[slot])
}

// described returns the column whose statistics and partition values speak for a slot, or nil.
func (s *Scan) described(slot expr.Slot) schema.Path {
	if s.MaskOf(slot) != nil {
		return nil
	}
	return s.Columns[slot]
}
