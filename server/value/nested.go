package value

import (
	"context"
	"encoding/json"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// nestedType is JSON that remembers the Delta type that it stands for.
type nestedType struct {
	types.JsonType
	delta *schema.Type
}

// SQL sends a nested value with its fields in order and its numbers exact.
func (t nestedType) SQL(ctx *sql.Context, dest []byte, v any) (sqltypes.Value, error) {
	n, ok := v.(*Nested)
	if !ok {
		return t.JsonType.SQL(ctx, dest, v)
	}
	text, err := column.AppendJSON(dest, n.Type, n.Value)
	if err != nil {
		return sqltypes.NULL, err
	}
	return sqltypes.MakeTrusted(sqltypes.TypeJSON, text[len(dest):]), nil
}

// A Nested is a struct, array, map or variant. It becomes JSON only if something asks.
type Nested struct {
	Type  schema.Type
	Value any
}

// Clone implements sql.JSONWrapper. A Nested never changes.
func (n *Nested) Clone(context.Context) sql.JSONWrapper { return n }

// GetBytes implements types.JSONBytes.
func (n *Nested) GetBytes(context.Context) ([]byte, error) {
	return column.AppendJSON(nil, n.Type, n.Value)
}

// ToInterface implements sql.JSONWrapper.
func (n *Nested) ToInterface(ctx context.Context) (tree any, _ error) {
	text, err := n.GetBytes(ctx)
	if err != nil {
		return nil, err
	}
	return tree, json.Unmarshal(text, &tree)
}

// String makes equal values hash alike.
func (n *Nested) String() string {
	text, _ := n.GetBytes(context.Background()) // sending the value reports a damaged variant
	return string(text)
}
