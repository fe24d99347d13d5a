// Package fault names the few kinds of error that callers tell apart.
//
// A message gives a location and a cause, never a row value: messages reach
// logs, and logs outlive an erasure.
package fault

import (
	"fmt"
	"runtime"
)

// A Kind classifies an error. Test for one with errors.Is.
type Kind string

// The kinds. The server maps each to a MySQL error code.
const (
	Corrupt     Kind = "damaged file"
	Unsupported Kind = "unsupported"
	Conflict    Kind = "conflict with another writer"
	Invalid     Kind = "invalid request"
	Syntax      Kind = "syntax error"
	Value       Kind = "value does not fit its type"
	Range       Kind = "result out of range"
	Cardinality Kind = "too many rows"
	NotNull     Kind = "NULL is not allowed"
	Constraint  Kind = "constraint violated"
	NoColumn    Kind = "no such column"
	Denied      Kind = "access denied"
	NoTable     Kind = "no such table"
	NoDatabase  Kind = "no such database"
	Exists      Kind = "table exists"
	Gone        Kind = "vacuumed"
	Limit       Kind = "limit exceeded"
	Internal    Kind = "internal error"

	// These deny access as Denied does, and differ in what is lacking: an account, a database, a privilege on the whole lake.
	NoLogin        Kind = "not logged in"
	DatabaseDenied Kind = "access to a database denied"
	NotAdmin       Kind = "administration denied"
	// These are about managing accounts.
	Account   Kind = "the account cannot be changed so"
	NoAccount Kind = "no such account"
	NoRole    Kind = "role not granted"
	NoGrant   Kind = "no such grant"
	// NoTableGrant is NoGrant for a table, to which MySQL gives a code of its own.
	NoTableGrant Kind = "no such grant on a table"
	// DivisionByZero is an error only where NULL would be stored in its place.
	DivisionByZero Kind = "division by zero"
	// These are about transactions and settings.
	ReadOnly      Kind = "the transaction is read-only"
	InTransaction Kind = "a transaction is in progress"
	Unsafe        Kind = "a change of every row"
	Setting       Kind = "the setting cannot be honoured"
)

func (k Kind) Error() string { return string(k) }

// New returns an error of this kind. The format may wrap a cause with %w.
func (k Kind) New(format string, args ...any) error {
	return kindError{k, fmt.Errorf(format, args...)}
}

type kindError struct {
	kind Kind
	err  error
}

func (e kindError) Error() string   { return e.err.Error() }
func (e kindError) Unwrap() []error { return []error{e.kind, e.err} }

// Recover turns a panic into an error of this kind. Defer it.
func (k Kind) Recover(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		*err = k.New("%s: %w", k, cause)
	default:
		// Any other panic value may quote the data that caused it.
		*err = k.New("%s: panic of type %T", k, cause)
	}
}
