package session

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/server/auth"
	"dredge/server/dialect"
	"dredge/server/engine"
)

// Switches that turn fast paths off.
const (
	VarPruning    = "dredge_pruning"
	VarPageCopy   = "dredge_page_copy"
	VarVectorized = "dredge_vectorized"
)

// MySQL's variables that Dredge reads.
const (
	VarIsolation   = "transaction_isolation"
	VarReadOnly    = "transaction_read_only"
	VarSafeUpdates = "sql_safe_updates"
	varAutocommit  = "autocommit"
	varMode        = "sql_mode"

	// Many drivers still use these names from MySQL 5.
	varOldIsolation = "tx_isolation"
	varOldReadOnly  = "tx_read_only"
)

// GMS has all of MySQL's variables, and reads few of them. One that is neither
// honoured nor harmless can be set only to the value that the server starts with.
var (
	honoured = []string{
		varAutocommit, varMode, VarIsolation, VarReadOnly, varOldIsolation, varOldReadOnly, VarSafeUpdates,
		varClientCharset, varResultsCharset, varConnectionCharset, varCollation,
		"time_zone", "sql_select_limit", "max_execution_time", "group_concat_max_len",
		VarPruning, VarPageCopy, VarVectorized, VarSpark,
	}
	// harmless variables change no answer: they tune MySQL's buffers, or govern keys, engines and logs that a lake lacks.
	harmless = regexp.MustCompile(`_size$|_timeout$|^optimizer_|^myisam_|^session_track_|^show_|^innodb_|^profiling$|` +
		`^(character_set|collation)_(server|database)$|^default_(tmp_)?storage_engine$|^(foreign_key|unique)_checks$|` +
		`^sql_(big_selects|buffer_result|log_bin|log_off|notes|quote_show_create|warnings)$|` +
		`^(big_tables|cte_max_recursion_depth|information_schema_stats_expiry|lc_messages|long_query_time)$|` +
		`^(low_priority_updates|max_error_count|max_seeks_for_key|net_buffer_length|net_retry_count)$`)

	// Dredge is always strict, whatever the mode: it refuses a value that MySQL would bend to fit.
	modes = []string{
		"ANSI", "ANSI_QUOTES", "PIPES_AS_CONCAT", "ONLY_FULL_GROUP_BY", "IGNORE_SPACE", "TRADITIONAL",
		"STRICT_TRANS_TABLES", "STRICT_ALL_TABLES", "NO_ZERO_IN_DATE", "NO_ZERO_DATE", "ERROR_FOR_DIVISION_BY_ZERO",
		"NO_ENGINE_SUBSTITUTION", "NO_AUTO_VALUE_ON_ZERO", "NO_AUTO_CREATE_USER", "NO_DIR_IN_CREATE",
	}
)

// DefineVariables adds Dredge's variables to GMS's, which are global to the process, and guards them all.
func DefineVariables(starting map[string]any) error {
	both := sql.GetMysqlScope(sql.SystemVariableScope_Both)
	own := []sql.SystemVariable{&sql.MysqlSystemVariable{
		Name: VarSpark, Scope: both, Dynamic: true, Default: "auto",
		Type: types.NewSystemEnumType(VarSpark, "auto", "always", "never"),
	}}
	for _, name := range []string{VarPruning, VarPageCopy, VarVectorized} {
		own = append(own, &sql.MysqlSystemVariable{Name: name, Scope: both, Dynamic: true, Default: int8(1), Type: types.NewSystemBoolType(name)})
	}
	// Tools set these, and GMS lacks them or takes no usual value for them.
	for name, value := range map[string]string{"optimizer_switch": "", "profiling": "OFF"} {
		own = append(own, &sql.MysqlSystemVariable{Name: name, Scope: both, Dynamic: true, Default: value, Type: types.LongText})
	}
	for name, value := range map[string]int64{"innodb_lock_wait_timeout": 50, "sql_generate_invisible_primary_key": 0} {
		anyNumber := types.NewSystemIntType(name, 0, math.MaxInt32, false)
		own = append(own, &sql.MysqlSystemVariable{Name: name, Scope: both, Dynamic: true, Default: value, Type: anyNumber})
	}
	sql.SystemVariables.AddSystemVariables(own)
	starting[VarIsolation], starting[varOldIsolation] = "READ-COMMITTED", "READ-COMMITTED"
	if err := sql.SystemVariables.AssignValues(starting); err != nil {
		return err
	}
	for name, now := range sql.SystemVariables.NewSessionMap() {
		variable := now.Var.(*sql.MysqlSystemVariable)
		if starting[name] != nil {
			variable.Default = starting[name]
		}
		guard(variable, now.Val)
	}
	return nil
}

// NeedToSetGlobals is for a change that other sessions would get.
var NeedToSetGlobals = auth.Need{Privileges: auth.Super | auth.SystemVariablesAdmin, Any: true}

// guard has every way of setting a variable go through the same checks.
func guard(variable *sql.MysqlSystemVariable, starting any) {
	next := variable.NotifyChanged
	variable.NotifyChanged = func(ctx *sql.Context, scope sql.SystemVariableScope, set sql.SystemVarValue) error {
		var err error
		if ctx != nil && Has(ctx) { // otherwise it is the server, which records its port and the like
			err = checkValue(variable, set.Val, starting)
			if scope.IsGlobalOnly() {
				err = cmp.Or(Of(ctx).Principal().Require(NeedToSetGlobals), err)
			}
		}
		if err != nil || next == nil {
			return WireError(err)
		}
		return next(ctx, scope, set)
	}
}

func checkValue(variable *sql.MysqlSystemVariable, value, starting any) error {
	name := variable.Name
	if name == varMode {
		return checkModes(variable.Type.(sql.SetType), value)
	}
	if slices.Contains(honoured, name) || harmless.MatchString(name) || value == starting {
		return nil
	}
	if usual, _, err := variable.Type.Convert(nil, starting); err == nil && value == usual { //nolint:staticcheck // it needs no context
		return nil
	}
	return fault.Setting.New("Variable '%s' cannot be changed, since Dredge would not honour it", name)
}

func checkModes(all sql.SetType, value any) error {
	text, isText := value.(string)
	if bits, _ := value.(uint64); !isText {
		text, _ = all.BitsToString(bits) // GMS has made them from the same set
	}
	for mode := range strings.FieldsFuncSeq(strings.ToUpper(text), func(r rune) bool { return r == ',' }) {
		if !slices.Contains(modes, mode) {
			return fault.Setting.New("Variable 'sql_mode' cannot have %s, since Dredge would not honour it", mode)
		}
	}
	return nil
}

// CheckStorable refuses SQL that would mean something else when it is read again, under the default mode.
func CheckStorable(ctx *sql.Context, text string) error {
	if sql.LoadSqlMode(ctx).ParserOptions().PipesAsConcat && dialect.HasPipes(text) {
		return fault.Unsupported.New("a view or an event does not keep its sql_mode, so || would become OR; use concat()")
	}
	return nil
}

// IsOff reports whether a variable that is on or off is off.
func (s *Session) IsOff(ctx *sql.Context, name string) bool {
	on, _ := s.GetSessionVariable(ctx, name)
	return on == int8(0)
}

// IsolationNamed takes a value of transaction_isolation. Nothing uncommitted can be read, so that level is the next one.
func IsolationNamed(name any) catalog.Isolation {
	switch name {
	case "REPEATABLE-READ":
		return catalog.RepeatableRead
	case "SERIALIZABLE":
		return catalog.Serializable
	}
	return catalog.ReadCommitted
}

// transactionOptions takes the stricter of each variable's two names, since SET GLOBAL sets only one.
func (s *Session) transactionOptions(ctx *sql.Context) engine.TransactionOptions {
	isolation, _ := s.GetSessionVariable(ctx, VarIsolation) // both always exist
	old, _ := s.GetSessionVariable(ctx, varOldIsolation)
	return engine.TransactionOptions{
		Isolation: max(IsolationNamed(isolation), IsolationNamed(old)),
		ReadOnly:  !s.IsOff(ctx, VarReadOnly) || !s.IsOff(ctx, varOldReadOnly),
	}
}

var otherNames = map[string]string{
	VarIsolation: varOldIsolation, varOldIsolation: VarIsolation, VarReadOnly: varOldReadOnly, varOldReadOnly: VarReadOnly,
}

// SetSessionVariable commits when autocommit is turned on, as MySQL does.
func (s *Session) SetSessionVariable(ctx *sql.Context, name string, value any) error {
	wasManual := s.IsOff(ctx, varAutocommit)
	if err := s.setVariable(ctx, name, value); err != nil {
		return err
	}
	if other := otherNames[strings.ToLower(name)]; other != "" {
		return s.setVariable(ctx, other, value)
	}
	if wasManual && !s.IsOff(ctx, varAutocommit) {
		return WireError(s.Commit(ctx))
	}
	return nil
}

// IsAutocommit reports whether each statement outside a transaction commits.
func (s *Session) IsAutocommit(ctx *sql.Context) bool { return !s.IsOff(ctx, varAutocommit) }
