package parquet

import (
	"encoding/binary"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/parquet-go/format"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A conversion turns a leaf's stored values into the layout of a Delta type.
// Its result may alias its input.
type conversion func(stored column.Packed) column.Packed

func unchanged(stored column.Packed) column.Packed { return stored }

// conversionTo covers each way in which a type is stored, and type widening.
func conversionTo(t schema.Type, leaf *node) (conversion, error) {
	physical, annotation := leaf.Type.V, leaf.annotation()
	_, isDate := annotation.(*format.DateType)
	decimal, isDecimal := annotation.(*format.DecimalType)
	timestamp, isTimestamp := annotation.(*format.TimestampType)
	isInt := physical == format.Int32 || physical == format.Int64
	isCount := isInt && !isDate && !isDecimal && !isTimestamp
	unsigned := leaf.order == unsignedInts

	switch k := t.Kind; {
	case k == schema.Boolean && physical == format.Boolean,
		k == schema.Float && physical == format.Float,
		k == schema.Double && physical == format.Double,
		k == schema.Integer && physical == format.Int32 && isCount,
		k == schema.Date && physical == format.Int32 && !isDecimal,
		k == schema.Long && physical == format.Int64 && !isDecimal,
		k.IsBytes() && physical == format.ByteArray && !isDecimal:
		return unchanged, nil
	case k.IsBytes() && physical == format.FixedLenByteArray && !isDecimal:
		return withOffsets, nil
	case k == schema.Byte && physical == format.Int32 && isCount:
		return each(func(v int32) int8 { return int8(v) }), nil
	case k == schema.Short && physical == format.Int32 && isCount:
		return each(func(v int32) int16 { return int16(v) }), nil
	case k == schema.Long && isCount && unsigned:
		return each(func(v uint32) int64 { return int64(v) }), nil
	case k == schema.Long && isCount:
		return each(func(v int32) int64 { return int64(v) }), nil
	case k == schema.Double && physical == format.Int32 && isCount:
		return each(func(v int32) float64 { return float64(v) }), nil
	case k == schema.Double && physical == format.Float:
		return each(func(v float32) float64 { return float64(v) }), nil
	case k == schema.Decimal && isCount:
		return toDecimal(leaf, t.Scale), nil
	case k == schema.Decimal && isDecimal && decimal.Scale >= 0 && decimal.Scale <= t.Scale && (isInt || leaf.order == signedBytes):
		return toDecimal(leaf, t.Scale-decimal.Scale), nil
	case k != schema.Timestamp && k != schema.TimestampNTZ:
	case t.Precision == schema.Int96 && physical == format.Int96, t.Precision == schema.Nanoseconds && isTimestamp:
		return unchanged, nil
	case physical == format.Int96:
		return each(func(v [12]byte) int64 { return int96Micros(v[:]) }), nil
	case physical == format.Int32 && isDate:
		return each(func(days int32) int64 { return int64(days) * column.MicrosPerDay }), nil
	case physical == format.Int64 && isCount:
		return unchanged, nil
	case physical == format.Int64 && isTimestamp && timestamp.Unit.Value != nil:
		return toMicros(timestamp.Unit.Value.Duration()), nil
	}
	return nil, fault.Corrupt.New("column %s is stored as %s, which does not read as %s", leaf, physical, t)
}

func each[From, To any](convert func(From) To) conversion {
	return func(stored column.Packed) column.Packed {
		from := column.Recast[From](stored.Data)
		to := make([]To, len(from)+1)
		for i, v := range from {
			to[i] = convert(v)
		}
		return column.Packed{Width: len(column.Recast[byte](to[:1])), Data: column.Recast[byte](to[:len(from)])}
	}
}

func withOffsets(stored column.Packed) column.Packed {
	offsets := make([]int32, stored.Len()+1)
	for i := range offsets {
		offsets[i] = int32(i * stored.Width)
	}
	return column.Packed{Data: stored.Data, Offsets: offsets}
}

func toMicros(unit time.Duration) conversion {
	switch unit {
	case time.Millisecond:
		return each(func(v int64) int64 { return v * 1000 })
	case time.Nanosecond:
		return each(func(v int64) int64 { return column.FloorDiv(v, 1000) })
	default:
		return unchanged
	}
}

// int96Micros goes straight to microseconds: the year 9999 overflows nanoseconds.
func int96Micros(value []byte) int64 {
	const unixEpochDay = 2440588
	nanos, day := int64(binary.LittleEndian.Uint64(value)), int32(binary.LittleEndian.Uint32(value[8:]))
	return (int64(day)-unixEpochDay)*column.MicrosPerDay + nanos/1000
}

func toDecimal(leaf *node, extraScale int32) conversion {
	return func(stored column.Packed) column.Packed {
		if leaf.order == signedInts && extraScale == 0 {
			return column.Packed{Width: 16, Data: column.Recast[byte](column.Widen(stored))}
		}
		numbers := make([]decimal128.Num, stored.Len())
		for i := range numbers {
			switch v := stored.At(i); {
			case leaf.order == signedBytes:
				numbers[i] = bigEndianDecimal(v)
			case leaf.order == unsignedInts:
				numbers[i] = decimal128.FromU64(word(v) << (64 - 8*len(v)) >> (64 - 8*len(v)))
			default:
				numbers[i] = decimal128.FromI64(int64(word(v)))
			}
			if extraScale > 0 {
				numbers[i] = numbers[i].IncreaseScaleBy(extraScale)
			}
		}
		return column.Packed{Width: 16, Data: column.Recast[byte](numbers)}
	}
}

func bigEndianDecimal(value []byte) decimal128.Num {
	var wide [16]byte
	if len(value) > 0 && value[0] >= 0x80 {
		wide = [16]byte{255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255}
	}
	value = value[max(0, len(value)-16):]
	copy(wide[16-len(value):], value)
	return decimal128.New(int64(binary.BigEndian.Uint64(wide[:])), binary.BigEndian.Uint64(wide[8:]))
}

// storing is the inverse of conversionTo for the leaves that elementsOf makes.
func storing(t schema.Type, leaf *node) conversion {
	switch {
	case t.Kind == schema.Byte:
		return each(func(v int8) int32 { return int32(v) })
	case t.Kind == schema.Short:
		return each(func(v int16) int32 { return int32(v) })
	case t.Kind != schema.Decimal:
		return unchanged
	case leaf.Type.V == format.Int32:
		return each(func(v decimal128.Num) int32 { return int32(v.LowBits()) })
	case leaf.Type.V == format.Int64:
		return each(func(v decimal128.Num) int64 { return int64(v.LowBits()) })
	}
	return func(values column.Packed) column.Packed {
		stored := column.Packed{Width: leaf.width}
		var wide [16]byte
		for _, v := range column.Recast[decimal128.Num](values.Data) {
			binary.BigEndian.PutUint64(wide[:], uint64(v.HighBits()))
			binary.BigEndian.PutUint64(wide[8:], v.LowBits())
			stored.Append(wide[16-leaf.width:])
		}
		return stored
	}
}
