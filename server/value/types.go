// Package value converts between Delta's types and values and go-mysql-server's.
//
// A timestamp is an instant, and SQL sees it as a DATETIME in the session's
// time zone. Structs, arrays, maps and variants are JSON.
package value

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"dredge/lakefmt/schema"
)

var flatTypes = [...]sql.Type{
	schema.Void: types.LongText, schema.Boolean: types.Boolean, schema.Byte: types.Int8, schema.Short: types.Int16,
	schema.Integer: types.Int32, schema.Long: types.Int64, schema.Float: types.Float32, schema.Double: types.Float64,
	schema.String: types.LongText, schema.Binary: types.LongBlob, schema.Date: types.Date,
	schema.Timestamp: types.DatetimeMaxPrecision, schema.TimestampNTZ: types.DatetimeMaxPrecision,
}

// SQLType is the type that SQL gives to a Delta type.
func SQLType(t schema.Type) sql.Type {
	switch {
	case t.Kind == schema.Decimal:
		return types.MustCreateColumnDecimalType(uint8(t.Precision), uint8(min(t.Scale, types.DecimalTypeMaxScale)))
	case t.Kind.IsNested():
		return nestedType{delta: &t}
	case t.Length.Padding() > longestChar:
		return longChar
	case t.Length.Padding() > 0:
		return types.MustCreateStringWithDefaults(sqltypes.Char, int64(t.Length.Padding()))
	default:
		return flatTypes[t.Kind]
	}
}

// MySQL has no CHAR longer than this, so a type that no other column has stands for one.
const longestChar = 255

var longChar sql.Type = types.MediumText

// IsPadded reports whether a column's type stands for a CHAR.
func IsPadded(t sql.Type) bool { return t == longChar || t.Type() == sqltypes.Char }

// SQLSchema is the columns of a table or a result.
func SQLSchema(database, table string, fields []schema.Field) sql.Schema {
	columns := make(sql.Schema, len(fields))
	for i, f := range fields {
		comment, _ := f.Metadata["comment"].(string)
		columns[i] = &sql.Column{Name: f.Name, Type: SQLType(f.Type), Nullable: f.Nullable, Source: table, DatabaseSource: database, Comment: comment}
	}
	return columns
}

var kinds = map[query.Type]schema.Kind{
	sqltypes.Null: schema.Void, sqltypes.Int8: schema.Byte, sqltypes.Uint8: schema.Short, sqltypes.Int16: schema.Short, sqltypes.Uint16: schema.Integer,
	sqltypes.Int24: schema.Integer, sqltypes.Uint24: schema.Integer, sqltypes.Int32: schema.Integer, sqltypes.Year: schema.Integer,
	sqltypes.Uint32: schema.Long, sqltypes.Int64: schema.Long, sqltypes.Bit: schema.Long, sqltypes.Float32: schema.Float, sqltypes.Float64: schema.Double,
	sqltypes.Date: schema.Date, sqltypes.Datetime: schema.Timestamp, sqltypes.Timestamp: schema.Timestamp,
	sqltypes.Blob: schema.Binary, sqltypes.Binary: schema.Binary, sqltypes.VarBinary: schema.Binary,
}

// DeltaType is the Delta type that holds the values of an SQL type. What
// Delta has no type for, JSON included, is a string.
func DeltaType(t sql.Type) schema.Type {
	if nested, ok := t.(nestedType); ok {
		return *nested.delta
	}
	if decimal, ok := t.(sql.DecimalType); ok {
		precision, scale := int32(decimal.Precision()), int32(decimal.Scale())
		if precision > schema.MaxPrecision { // as in Spark, whole digits win over places past the sixth
			precision, scale = schema.MaxPrecision, max(min(scale, 6), scale-(precision-schema.MaxPrecision))
		}
		return schema.DecimalOf(max(precision, scale, 1), scale)
	}
	kind, known := kinds[t.Type()]
	switch {
	case t == types.Boolean:
		kind = schema.Boolean
	case t.Type() == sqltypes.Uint64:
		return schema.DecimalOf(20, 0)
	case !known:
		kind = schema.String
	}
	return schema.Of(kind)
}
