package session

import (
	"context"
	"errors"
	"regexp"
	"syscall"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"dredge/internal/fault"
	"dredge/server/engine"
)

const (
	errDiskFull     = 1021
	errQueryTimeout = 3024
)

// kinds gives MySQL's code for each kind of error. The first that matches wins.
var kinds = []struct {
	kind error
	code int
}{
	{context.DeadlineExceeded, errQueryTimeout},
	{context.Canceled, mysql.ERQueryInterrupted},
	{syscall.ENOSPC, errDiskFull},
	{syscall.EDQUOT, errDiskFull},
	{fault.Conflict, mysql.ERLockDeadlock},
	{fault.Syntax, mysql.ERParseError},
	{fault.Denied, 1142},
	{fault.NoLogin, mysql.ERAccessDeniedError},
	{fault.DatabaseDenied, mysql.ERDBAccessDenied},
	{fault.NotAdmin, mysql.ERSpecifiedAccessDenied},
	{fault.Account, 1396},
	{fault.NoAccount, 1410},
	{fault.NoRole, 3530},
	{fault.NoGrant, mysql.ERNonExistingGrant},
	{fault.NoTableGrant, mysql.ERNonExistingTableGrant},
	{fault.ReadOnly, 1792},
	{fault.InTransaction, 1568},
	{fault.Unsafe, 1175},
	{fault.Setting, mysql.ERWrongValueForVar},
	{engine.ErrNoDatabase, mysql.ERNoDb},
	{fault.NoTable, mysql.ERNoSuchTable},
	{fault.NoDatabase, mysql.ERBadDb},
	{fault.NoColumn, mysql.ERBadFieldError},
	{fault.Exists, mysql.ERTableExists},
	{fault.Unsupported, mysql.ERNotSupportedYet},
	{fault.Value, mysql.ERTruncatedWrongValueForField},
	{fault.DivisionByZero, 1365},
	{fault.Range, mysql.ERDataOutOfRange},
	{fault.Cardinality, mysql.ERSubqueryNo1Row},
	{fault.NotNull, mysql.ERBadNullError},
	{fault.Constraint, 3819},
	{fault.Invalid, mysql.ERWrongArguments},
	{fault.Gone, 1017},
	{fault.Limit, mysql.EROutOfResources},
	{fault.Corrupt, 1194},
}

// messages sorts go-mysql-server's errors, most of which it reports as 1105 and by text alone.
var messages = []struct {
	pattern *regexp.Regexp
	code    int
}{
	{regexp.MustCompile(`context deadline exceeded$`), errQueryTimeout},
	{regexp.MustCompile(`context canceled$`), mysql.ERQueryInterrupted},
	{regexp.MustCompile(`^(syntax error|You have an error in your SQL syntax)`), mysql.ERParseError},
	{regexp.MustCompile(`^(column ".*" could not be found|table ".*" does not have column)`), mysql.ERBadFieldError},
	{regexp.MustCompile(`^Incorrect string value`), mysql.ERTruncatedWrongValueForField},
	{regexp.MustCompile(`^ambiguous column`), mysql.ERNonUniq},
	{regexp.MustCompile(`^no database selected`), mysql.ERNoDb},
	{regexp.MustCompile(`^function: .* not found`), 1305},
	{regexp.MustCompile(`^Unknown system variable`), mysql.ERUnknownSystemVariable},
	{regexp.MustCompile(`^(Variable '.*' can't be set to|value .* was not found in the set)`), mysql.ERWrongValueForVar},
	{regexp.MustCompile(`secure.file.priv`), mysql.EROptionPreventsStatement},
}

var states = map[int]string{
	mysql.ERAccessDeniedError: "28000", mysql.ERSpecifiedAccessDenied: "42000", mysql.ERNonExistingGrant: "42000", 1410: "42000",
	mysql.ERNonExistingTableGrant: "42000",
	mysql.ERWrongValueForVar:      "42000", 1365: "22012", 1792: "25006", 1568: "25001",
	mysql.ERParseError: "42000", mysql.ERBadDb: "42000", mysql.ERDBAccessDenied: "42000", 1142: "42000", 1305: "42000", mysql.ERNotSupportedYet: "42000",
	mysql.ERNoSuchTable: "42S02", mysql.ERTableExists: "42S01", mysql.ERBadFieldError: "42S22", mysql.ERNonUniq: "23000", mysql.ERBadNullError: "23000",
	mysql.ERDataOutOfRange: "22003", mysql.ERQueryInterrupted: "70100", mysql.ERLockDeadlock: "40001", mysql.ERNoDb: "3D000", mysql.ERSubqueryNo1Row: "21000", mysql.EROperandColumns: "21000",
}

var fixedMessages = map[int]string{
	mysql.ERQueryInterrupted: "Query execution was interrupted",
	errQueryTimeout:          "Query execution was interrupted, maximum statement execution time exceeded",
}

// WireError gives an error MySQL's code and state. It is the one place that does.
func WireError(err error) error {
	if err == nil {
		return nil
	}
	wire := new(mysql.SQLError)
	if !errors.As(err, &wire) {
		wire = sql.CastSQLError(err)
	}
	code, message, state := wire.Num, wire.Message, wire.State
	for _, k := range kinds {
		if code == mysql.ERUnknownError && errors.Is(err, k.kind) {
			code = k.code
		}
	}
	for _, m := range messages {
		if code == mysql.ERUnknownError && m.pattern.MatchString(message) {
			code = m.code
		}
	}
	if fixed, ok := fixedMessages[code]; ok {
		message = fixed
	}
	if known, ok := states[code]; ok {
		state = known
	}
	return mysql.NewSQLError(code, state, "%s", message)
}
