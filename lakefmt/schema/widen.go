package schema

import "dredge/internal/fault"

// Digits is the decimal type that Delta widens an integer type to.
func (t Type) Digits() Type {
	switch t.Kind {
	case Byte, Short, Integer:
		return DecimalOf(10, 0)
	case Long:
		return DecimalOf(20, 0)
	default:
		return t
	}
}

// WidensTo reports whether Delta's type widening allows this change.
func (t Type) WidensTo(wider Type) bool {
	switch {
	case t.Interval != wider.Interval:
		return false
	case t.Kind.IsInteger() && wider.Kind.IsInteger():
		return t.Kind <= wider.Kind
	case wider.Kind == Double:
		return t.Kind.IsFloat() || t.Kind.IsInteger() && t.Kind != Long
	case wider.Kind == Decimal:
		t = t.Digits()
		return t.Kind == Decimal && wider.Scale >= t.Scale && wider.Precision-wider.Scale >= t.Precision-t.Scale
	default:
		return t.Equal(wider) || t.Kind == Date && wider.Kind == TimestampNTZ
	}
}

// Merge returns the type that reads files of both types: structs gain each
// other's fields and void gives way. Any other difference is an error.
func Merge(a, b Type, name string) (Type, error) {
	switch {
	case a.Kind == Void:
		return b, nil
	case b.Kind == Void || a.Equal(b):
		return a, nil
	case a.Kind != b.Kind || !a.Kind.IsNested():
		return a, fault.Invalid.New("column %s is %s in one file and %s in another", name, a, b)
	}
	merged := Type{Kind: a.Kind, Fields: append([]Field(nil), a.Fields...)}
	for _, f := range b.Fields {
		i := merged.Index(f.Name)
		if i < 0 {
			merged.Fields = append(merged.Fields, f)
			continue
		}
		child := f.Name
		if name != "" {
			child = name + "." + child
		}
		var err error
		if merged.Fields[i].Type, err = Merge(merged.Fields[i].Type, f.Type, child); err != nil {
			return a, err
		}
	}
	return merged, nil
}
