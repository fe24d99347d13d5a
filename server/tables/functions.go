package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
	"dredge/server/session"
	"dredge/server/value"
)

// ListFunction binds any number of expressions as one. It is never evaluated.
const ListFunction = "dredge_list"

var functions = map[string]sql.CreateFuncNArgs{
	dialect.AsOfFunction:     newAsOf,
	dialect.FieldFunction:    newField,
	dialect.DecimalFunction:  newDecimal,
	dialect.VariableFunction: newVariable,
	dialect.SameFunction: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		if len(args) != 2 {
			return nil, sql.ErrInvalidArgumentNumber.New(dialect.SameFunction, 2, len(args))
		}
		return &Function{Name: dialect.SameFunction, Args: args, Returns: args[0].Type(ctx), Run: func(_ *sql.Context, args []any) (any, error) { return args[0], nil }}, nil
	},
	ListFunction: func(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		return &Function{Name: ListFunction, Args: args, Returns: types.Boolean, Run: func(*sql.Context, []any) (any, error) {
			return nil, fault.Invalid.New("%s has no value", ListFunction)
		}}, nil
	},
	TokenFunction:  newToken,
	"current_role": newCurrentRole,
	columnFunction: newColumn,
	"avg":          newAverage,
	"sum":          newSum,
	"makedate":     newMakeDate,
	"load_file": func(*sql.Context, ...sql.Expression) (sql.Expression, error) {
		return nil, session.WireError(ErrServerFiles)
	},
}

// ErrServerFiles refuses a statement that would read or write the server's own files.
var ErrServerFiles = sql.ErrSecureFilePriv.New()

// Function implements sql.FunctionProvider.
func (Provider) Function(_ *sql.Context, _, name string) (sql.Function, bool) {
	create, ok := functions[strings.ToLower(name)]
	return sql.FunctionN{Name: name, Fn: create}, ok
}

// A Function is an expression of Dredge's own.
type Function struct {
	Name    string
	Args    []sql.Expression
	Returns sql.Type
	Run     func(ctx *sql.Context, args []any) (any, error)
	// Volatile is set if the same arguments may give another value.
	Volatile bool
}

// IsNonDeterministic implements sql.NonDeterministicExpression.
func (f *Function) IsNonDeterministic() bool { return f.Volatile }

// Resolved implements sql.Expression.
func (f *Function) Resolved() bool { return expression.ExpressionsResolved(f.Args...) }

// IsNullable implements sql.Expression.
func (*Function) IsNullable(*sql.Context) bool { return true }

// Type implements sql.Expression.
func (f *Function) Type(*sql.Context) sql.Type { return f.Returns }

// Children implements sql.Expression.
func (f *Function) Children() []sql.Expression { return f.Args }

// WithChildren implements sql.Expression.
func (f *Function) WithChildren(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	changed := *f
	changed.Args = args
	return &changed, nil
}

func (f *Function) String() string {
	args := make([]string, len(f.Args))
	for i, arg := range f.Args {
		args[i] = arg.String()
	}
	return fmt.Sprintf("%s(%s)", f.Name, strings.Join(args, ", "))
}

// Eval implements sql.Expression.
func (f *Function) Eval(ctx *sql.Context, row sql.Row) (_ any, err error) {
	args := make([]any, len(f.Args))
	for i, arg := range f.Args {
		if args[i], err = arg.Eval(ctx, row); err != nil {
			return nil, err
		}
	}
	result, err := f.Run(ctx, args)
	return result, session.WireError(err)
}

func newCurrentRole(*sql.Context, ...sql.Expression) (sql.Expression, error) {
	return &Function{Name: "current_role", Returns: types.LongText, Run: func(ctx *sql.Context, _ []any) (any, error) {
		var roles []string
		holders := session.Of(ctx).Principal().Holders()
		for _, role := range holders[1:] {
			if slices.Contains(holders[0].RoleNames(), role.Name) {
				roles = append(roles, dialect.QuoteName(role.User)+"@"+dialect.QuoteName(role.Host))
			}
		}
		return cmp.Or(strings.Join(roles, ","), "NONE"), nil
	}}, nil
}

func hasParameter(e sql.Expression) bool {
	_, is := e.(*expression.BindVar)
	return is || slices.ContainsFunc(e.Children(), hasParameter)
}

func newAsOf(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	for i, arg := range args {
		if hasParameter(arg) {
			args[i] = expression.NewLiteral(unbound, types.LongText)
		}
	}
	return &Function{Name: dialect.AsOfFunction, Args: args, Returns: types.LongText, Run: func(ctx *sql.Context, args []any) (any, error) {
		words := make([]string, len(args))
		for i, arg := range args {
			words[i] = value.Text(ctx, arg)
		}
		return EncodeAsOf(words...), nil
	}}, nil
}

// FieldOf returns the struct and the position of the field that an expression reads, if it reads one.
func FieldOf(ctx *sql.Context, e sql.Expression) (parent sql.Expression, at int, ok bool) {
	f, ok := e.(*Function)
	if !ok || f.Name != dialect.FieldFunction {
		return nil, 0, false
	}
	name, _ := f.Args[1].Eval(ctx, nil) // newField has evaluated it
	return f.Args[0], value.DeltaType(f.Args[0].Type(ctx)).Index(value.Text(ctx, name)), true
}

func newField(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	if len(args) != 2 || len(args[1].Children()) > 0 || !types.IsText(args[1].Type(ctx)) {
		return nil, sql.ErrInvalidArgumentNumber.New(dialect.FieldFunction, 2, len(args))
	}
	f, parent := &Function{Name: dialect.FieldFunction, Args: args}, value.DeltaType(args[0].Type(ctx))
	_, at, _ := FieldOf(ctx, f)
	if at < 0 || parent.Kind != schema.Struct {
		return nil, session.WireError(fault.NoColumn.New("%s is %s, which has no field %s", args[0], parent, args[1]))
	}
	convert, err := session.Of(ctx).Converter(ctx)
	f.Returns, f.Run = value.SQLType(parent.Fields[at].Type), func(ctx *sql.Context, args []any) (any, error) {
		fields, ok := convert.FromSQL(ctx, args[0], parent)
		if fields == nil || !ok {
			return nil, nil
		}
		return convert.ToSQL(fields.([]any)[at], parent.Fields[at].Type), nil
	}
	return f, err
}
