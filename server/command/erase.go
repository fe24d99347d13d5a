package command

import (
	"cmp"
	"context"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/privacy"
	"dredge/privacy/ledger"
	"dredge/server/dialect"
)

// office returns the statement's office, for a user who has one of some privileges.
func (r *runner) office(privileges ...string) (*privacy.Office, error) {
	if err := r.requireOwn(privileges...); err != nil {
		return nil, err
	}
	keys, err := r.ErasureKeys()
	var binding sync.Mutex
	return &privacy.Office{
		Ledger: ledger.Ledger{Lake: r.Lake, Keys: keys}, Env: r.Env(r.ctx), User: r.txn.User,
		Lock: func(ctx context.Context) (func(), error) {
			r.Env(r.ctx).NeverWait()
			return r.LockErasures(ctx)
		},
		Rules: func(s *delta.Snapshot) (*dml.Rules, []exec.Build, error) {
			binding.Lock()
			defer binding.Unlock()
			return r.rules(s)
		},
	}, err
}

func (r *runner) emitOutcome(o privacy.Outcome) {
	for _, s := range o.Steps {
		r.emit(o.ID, o.Status, s.Name, column.NullIfZero(s.Path), s.Rows, s.Bytes, column.NullIfZero(s.Detail))
	}
}

func (r *runner) erase(e *dialect.Erase) error {
	office, err := r.office(privilegeErase)
	if err != nil {
		return err
	}
	order, err := r.orderOf(e)
	if err != nil {
		return err
	}
	if e.From != nil {
		order.Who, err = r.rowsOf(e.From)
	} else {
		order.Who, err = r.who(e.Who)
	}
	if err = cmp.Or(r.Refusal, err); err != nil {
		return err
	}
	outcome, err := office.Erase(r.ctx, order)
	r.emitOutcome(outcome)
	return err
}

func (r *runner) orderOf(e *dialect.Erase) (order privacy.Order, err error) {
	order = privacy.Order{Regulation: e.Regulation, Unchecked: r.retentionUnchecked(), DryRun: e.DryRun}
	if e.Request != "" {
		if order.ID, err = r.constant(e.Request); order.ID == "" {
			return order, cmp.Or(err, fault.Invalid.New("REQUEST is NULL or empty"))
		}
	}
	if order.Received, err = r.time(e.Received, "RECEIVED"); err != nil {
		return order, err
	}
	order.Retention, err = r.retention(e.RetainHours)
	return order, err
}

func (r *runner) finishErasures(f *dialect.FinishErasures) error {
	office, err := r.office(privilegeErase)
	if err != nil {
		return err
	}
	order, err := r.orderOf(&dialect.Erase{RetainHours: f.RetainHours})
	if err != nil {
		return err
	}
	outcomes, err := office.Finish(r.ctx, order, f.OnlyDue)
	for _, o := range outcomes {
		r.emitOutcome(o)
	}
	return err
}

func (r *runner) verifyErasure(v *dialect.VerifyErasure) error {
	office, err := r.office(privilegeErase)
	if err != nil {
		return err
	}
	id, err := r.constant(v.Request)
	if err != nil {
		return err
	}
	outcome, err := office.Verify(r.ctx, id)
	r.emitOutcome(outcome)
	return err
}

// showReceipt is for auditors too, who can read the list of erasures and start none.
func (r *runner) showReceipt(s *dialect.ShowReceipt) error {
	if r.require(dialect.Name{Database: catalog.SystemDatabase, Table: "erasures"}, sql.PrivilegeType_Select) != nil {
		if _, err := r.office(privilegeErase); err != nil {
			return err
		}
	}
	id, err := r.constant(s.Request)
	if err != nil {
		return err
	}
	request, err := privacy.Request(r.ctx, r.Lake, id)
	switch {
	case err != nil:
		return err
	case request.IsMove():
		return fault.Invalid.New("request %s erased nobody, so it has no receipt", id)
	case request.Status != ledger.Complete:
		return fault.Invalid.New("request %s has no receipt, because it is %s: %s", id, request.Status, cmp.Or(request.Detail, "it has not finished"))
	}
	r.emit(request.Receipt)
	return nil
}
