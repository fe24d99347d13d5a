package tables

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// newMakeDate is MAKEDATE(year, day of the year), which GMS lacks. BI tools find quarters with it.
func newMakeDate(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	if len(args) != 2 {
		return nil, sql.ErrInvalidArgumentNumber.New("makedate", 2, len(args))
	}
	whole := []sql.Expression{expression.NewConvert(args[0], expression.ConvertToSigned), expression.NewConvert(args[1], expression.ConvertToSigned)}
	return &Function{Name: "makedate", Args: whole, Returns: types.Date, Run: func(_ *sql.Context, args []any) (any, error) {
		const lastYear = 9999
		year, hasYear := args[0].(int64)
		day, _ := args[1].(int64)
		if !hasYear || year < 0 || year > lastYear || day < 1 || day > 366*lastYear {
			return nil, nil
		} else if year < 100 { // two digits mean 1970 to 2069
			year = 1970 + (year+30)%100
		}
		if date := time.Date(int(year), 1, int(day), 0, 0, 0, 0, time.UTC); date.Year() <= lastYear {
			return date, nil
		}
		return nil, nil
	}}, nil
}
