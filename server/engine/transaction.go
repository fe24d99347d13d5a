package engine

import (
	"context"

	"dredge/catalog"
	"dredge/internal/fault"
)

// TransactionOptions hold for the whole of a transaction.
type TransactionOptions struct {
	Isolation catalog.Isolation
	ReadOnly  bool
}

// Overrides replace whichever of a session's options are not nil.
type Overrides struct {
	Isolation *catalog.Isolation
	ReadOnly  *bool
}

func (o Overrides) over(options TransactionOptions) TransactionOptions {
	if o.Isolation != nil {
		options.Isolation = *o.Isolation
	}
	if o.ReadOnly != nil {
		options.ReadOnly = *o.ReadOnly
	}
	return options
}

type transactionState struct {
	// started is set by StartTransaction or, under ManualCommit, by the first use of a table.
	started bool
	options TransactionOptions
	// next are for the next transaction only, the last of them winning.
	next []Overrides
}

var errReadOnly = fault.ReadOnly.New("Cannot execute statement in a READ ONLY transaction")

// joinTransaction makes a statement a part of the open transaction, or the first of a new one.
func (s *Session) joinTransaction() {
	if !s.started {
		s.options = s.settings.Transaction
		for _, overrides := range s.next {
			s.options = overrides.over(s.options)
		}
	}
	s.txn.Open, s.txn.Isolation = s.started || s.settings.ManualCommit, s.options.Isolation
}

func (s *Session) leaveTransaction() {
	if len(s.txn.Seen()) > 0 {
		s.started, s.next = s.txn.Open, nil
	}
}

// InTransaction reports whether a transaction waits for Commit or Rollback.
func (s *Session) InTransaction() bool { return s.started || s.txn.Open && len(s.txn.Seen()) > 0 }

// Pending reports whether the session has changes that it has not committed.
func (s *Session) Pending() bool { return s.txn.Pending() }

// SetNextTransaction gives the next transaction options of its own.
func (s *Session) SetNextTransaction(overrides Overrides) error {
	if s.started {
		return fault.InTransaction.New("Transaction characteristics can't be changed while a transaction is in progress")
	}
	s.next = append(s.next, overrides)
	return nil
}

// StartTransaction commits any open one. With snapshot, a repeatable read sees this moment and not that of its first read.
func (s *Session) StartTransaction(ctx context.Context, overrides Overrides, snapshot bool) error {
	next := append(s.next, overrides)
	if err := s.Commit(ctx); err != nil {
		return err
	}
	s.next = next
	s.joinTransaction()
	s.started, s.next, s.txn.Open = true, nil, true
	if snapshot && s.options.Isolation >= catalog.RepeatableRead {
		s.txn.StartSnapshot()
	}
	return nil
}

// Chain returns the options with which another transaction is like the current one.
func (s *Session) Chain() Overrides {
	return Overrides{new(s.options.Isolation), new(s.options.ReadOnly)}
}

// LockReads keeps the transaction from committing over a change to the tables that this statement reads.
func (s *Session) LockReads() { s.txn.LockReads() }

// Commit ends the transaction, whether or not it succeeds.
func (s *Session) Commit(ctx context.Context) error {
	defer s.endTransaction()
	return s.txn.Commit(ctx)
}

// Rollback forgets the transaction's changes, and deletes their files.
func (s *Session) Rollback(ctx context.Context) error {
	defer s.endTransaction()
	return s.txn.Rollback(ctx)
}

// endTransaction also has the rest of the statement commit its changes at once.
func (s *Session) endTransaction() {
	s.started, s.next, s.txn.Open = false, nil, false
	s.txn.Refresh()
}

// StandAlone is for a change that cannot be part of a transaction. As MySQL does, it commits any open one first.
func (s *Session) StandAlone(ctx context.Context) error {
	if s.options.ReadOnly {
		return errReadOnly
	}
	return s.Commit(ctx)
}

// Refresh lets the rest of the statement see what has been committed so far.
func (s *Session) Refresh() { s.txn.Refresh() }
