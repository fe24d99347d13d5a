// Package privacy erases people from a lake, and proves it.
//
// An erasure is recorded, with everyone's identifiers, before anything is
// deleted. From then on it is a loop that can be killed anywhere and run again:
// remove the rows, purge, search storage, repair what the search found. Only a
// search that finds nothing completes it.
package privacy

import (
	"context"
	"crypto/rand"
	"errors"
	"regexp"
	"time"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/privacy/ledger"
	"dredge/privacy/subject"
)

// An Office handles the requests of one statement.
type Office struct {
	ledger.Ledger
	Env   *exec.Env
	User  string
	Rules Rules
	// Lock keeps every other office that has the same keys from changing a request.
	Lock func(context.Context) (unlock func(), _ error)
}

// Rules binds what a table's changed rows must meet. Only the server can, since they are SQL.
type Rules func(*delta.Snapshot) (*dml.Rules, []exec.Build, error)

// Who is the people that a statement names: by identifiers of one kind, or as the rows of one table.
type Who struct {
	Set  *subject.Set
	Kind string
	// Skipped counts the identifiers that were NULL or empty.
	Skipped int64
	// From is a scan whose filter chooses the rows. Any tables that it probes have been built.
	From *exec.Scan
	// KeyTables are the tables of the lake that the statement reads, each with the columns that it names.
	KeyTables map[string][]string
}

// An Order is an ERASE.
type Order struct {
	Who
	ID, Regulation string
	Received       time.Time
	// Retention, if set, stands for each table's own. Unchecked allows it to be shorter.
	Retention *time.Duration
	Unchecked bool
	DryRun    bool
}

// An Outcome is where a request stands, and how it got there.
type Outcome struct {
	ID, Status string
	Steps      []ledger.Step
}

var requestID = regexp.MustCompile(`^[\pL\pN][\pL\pN ._:/#-]{0,63}$`)

// Erase records a request and takes it as far as it can go now. With the id
// of an earlier request, it goes on with that one.
func (o *Office) Erase(ctx context.Context, order Order) (Outcome, error) {
	if order.ID != "" && !requestID.MatchString(order.ID) {
		return Outcome{}, fault.Invalid.New("a request's id is up to 64 letters, digits, spaces and . _ : / # -, such as a ticket's number; it is kept for good, so it must not name the person")
	}
	if order.Received.After(time.Now().Add(24 * time.Hour)) {
		return Outcome{}, fault.Invalid.New("RECEIVED is in the future")
	}
	if !order.DryRun {
		unlock, err := o.Lock(ctx)
		if err != nil {
			return Outcome{}, err
		}
		defer unlock()
	}
	earlier, err := ledger.Get(ctx, o.Lake, order.ID)
	if err != nil {
		return Outcome{}, err
	}
	if earlier != nil && !order.DryRun {
		return o.repeat(ctx, earlier, order)
	}
	e, err := o.resolve(ctx, order)
	switch {
	case err != nil:
		return Outcome{}, err
	case order.DryRun:
		return e.preview(ctx)
	}
	if err := e.open(ctx); err != nil {
		return Outcome{}, err
	}
	return e.run(ctx)
}

// open records a request, after the subjects that resuming it needs.
func (e *erasure) open(ctx context.Context) error {
	if err := e.PutSubjects(ctx, e.Request, e.set, e.matcher); err != nil {
		return err
	}
	return e.Save(ctx, e.Request)
}

func newID() string { return time.Now().UTC().Format("20060102-") + rand.Text()[:8] }

func (o *Office) repeat(ctx context.Context, r *ledger.Request, order Order) (Outcome, error) {
	known, err := o.Matcher(ctx, r)
	if err != nil {
		return Outcome{}, err
	}
	if order.From != nil && order.From.Snapshot.Table.Dir == r.Plan.From {
		if _, err := o.matchRows(ctx, &order.Who); err != nil {
			return Outcome{}, err
		}
	} else if order.From != nil || r.Plan.From != "" {
		known = nil
	}
	if known == nil || !known.Covers(order.Set) {
		return Outcome{}, fault.Invalid.New("request %s is for other subjects; give these a request id of their own", r.ID)
	}
	if r.Status == ledger.Complete {
		const detail = "it was completed before, and nothing was done now; VERIFY ERASURE looks for the subjects again"
		return Outcome{r.ID, string(r.Status), []ledger.Step{{Name: "receipt", Rows: r.RowsErased, Detail: detail}}}, nil
	}
	return o.resume(ctx, r, order)
}

// resume goes on with an open request, under an order's retention if it has one.
func (o *Office) resume(ctx context.Context, r *ledger.Request, order Order) (Outcome, error) {
	set, err := o.Subjects(ctx, r)
	if err != nil {
		return Outcome{}, err
	}
	e := o.newErasure(r, set)
	if err := e.survey(ctx); err != nil {
		return Outcome{}, err
	}
	if !r.Plan.Linked {
		if err := e.link(ctx); err != nil {
			return Outcome{}, err
		}
		if err := o.PutSubjects(ctx, r, e.set, e.matcher); err != nil {
			return Outcome{}, err
		}
	}
	if order.Retention != nil {
		if err := e.retainFor(order); err != nil {
			return Outcome{}, err
		}
		if err := o.Save(ctx, r); err != nil {
			return Outcome{}, err
		}
	}
	return e.run(ctx)
}

// Finish goes on with every open request or, with onlyDue, those whose time has come. It uses the order's retention only.
func (o *Office) Finish(ctx context.Context, order Order, onlyDue bool) (outcomes []Outcome, _ error) {
	unlock, err := o.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	all, err := ledger.All(ctx, o.Lake)
	if err != nil {
		return nil, err
	}
	for _, r := range all {
		if r.Status == ledger.Complete || onlyDue && r.NextAttempt.After(time.Now()) {
			continue
		}
		if r, err = ledger.Get(ctx, o.Lake, r.ID); err != nil {
			return nil, err
		}
		outcome, err := o.resume(ctx, r, order)
		if err != nil && (ctx.Err() != nil || errors.Is(err, fault.Invalid) && order.Retention != nil) {
			return nil, err
		} else if err != nil { // one request must not hold up the others
			outcome = Outcome{r.ID, string(r.Status), []ledger.Step{{Name: stepFailed, Detail: err.Error()}}}
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, o.Sweep(ctx)
}

// Request returns a request that must exist.
func Request(ctx context.Context, lake *catalog.Lake, id string) (*ledger.Request, error) {
	r, err := ledger.Get(ctx, lake, id)
	if r == nil && err == nil {
		err = fault.Invalid.New("there is no erasure request with that id; dredge.erasures lists them")
	}
	return r, err
}
