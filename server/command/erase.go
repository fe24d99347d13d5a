package command

import (
	"cmp"
	"sync"

	"dredge/exec"
	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/privacy"
	"dredge/privacy/ledger"
	"dredge/server/dialect"
)

func (r *runner) eraser() (*privacy.Eraser, error) {
	var binding sync.Mutex
	return r.Eraser(func(s *delta.Snapshot) (*dml.Rules, []exec.Build, error) {
		binding.Lock()
		defer binding.Unlock()
		return r.rules(s)
	})
}

func (r *runner) emitOutcome(o privacy.Outcome) {
	r.NoteRequest(o.ID, o.Status)
	for _, s := range o.Steps {
		r.emit(o.ID, o.Status, s.Name, column.NullIfZero(s.Path), s.Rows, s.Bytes, column.NullIfZero(s.Detail))
	}
}

func (r *runner) erase(e *dialect.Erase) error {
	eraser, err := r.eraser()
	if err != nil {
		return err
	}
	options, err := r.eraseOptions(e)
	if err != nil {
		return err
	}
	if e.From != nil {
		options.Who, err = r.rowsOf(e.From)
	} else {
		options.Who, err = r.who(e.Who)
	}
	if err != nil {
		return err
	}
	outcome, err := eraser.Erase(r.ctx, options)
	r.emitOutcome(outcome)
	return err
}

func (r *runner) eraseOptions(e *dialect.Erase) (options privacy.Options, err error) {
	options = privacy.Options{Regulation: e.Regulation, Unchecked: r.retentionUnchecked(), DryRun: e.DryRun}
	if e.Request != "" {
		if options.ID, err = r.constant(e.Request); options.ID == "" {
			return options, cmp.Or(err, fault.Invalid.New("REQUEST is NULL or empty"))
		}
	}
	if options.Received, err = r.time(e.Received, "RECEIVED"); err != nil {
		return options, err
	}
	options.Retention, err = r.retention(e.RetainHours)
	return options, err
}

func (r *runner) finishErasures(f *dialect.FinishErasures) error {
	eraser, err := r.eraser()
	if err != nil {
		return err
	}
	options, err := r.eraseOptions(&dialect.Erase{RetainHours: f.RetainHours})
	if err != nil {
		return err
	}
	outcomes, err := eraser.Finish(r.ctx, options, f.OnlyDue)
	for _, o := range outcomes {
		r.emitOutcome(o)
	}
	return err
}

func (r *runner) approveErasure(a *dialect.ApproveErasure) error {
	eraser, err := r.eraser()
	if err != nil {
		return err
	}
	options, err := r.eraseOptions(&dialect.Erase{Request: a.Request, RetainHours: a.RetainHours})
	if err != nil {
		return err
	}
	outcome, err := eraser.Approve(r.ctx, options, privacy.Approval{All: a.WithDoubts && a.Numbers == nil, Numbers: a.Numbers})
	r.emitOutcome(outcome)
	return err
}

func (r *runner) verifyErasure(v *dialect.VerifyErasure) error {
	eraser, err := r.eraser()
	if err != nil {
		return err
	}
	id, err := r.constant(v.Request)
	if err != nil {
		return err
	}
	outcome, err := eraser.Verify(r.ctx, id)
	r.emitOutcome(outcome)
	return err
}

func (r *runner) showReceipt(s *dialect.ShowReceipt) error {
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
		return fault.Invalid.New("request %s has no receipt, because its status is %s: %s", id, request.Status, cmp.Or(request.Detail, "it has not finished"))
	}
	r.emit(request.Receipt)
	return nil
}
