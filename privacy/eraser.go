// Package privacy erases people from a lake, and proves it.
//
// An erasure is recorded, with everyone's identifiers, before anything is
// deleted. From then on it is a loop that can be killed anywhere and run again:
// remove the rows, purge, search storage, repair what the search found. Only a
// search that finds nothing completes it.
//
// What is certainly the subjects' is erased at once. What may be somebody
// else's is a doubt: it is left alone, and keeps the request in review until a
// person decides.
package privacy

import (
	"context"
	"crypto/rand"
	"errors"
	"regexp"
	"slices"
	"sync"
	"time"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/privacy/ledger"
	"dredge/privacy/subject"
)

// An Eraser handles the requests of one statement.
type Eraser struct {
	ledger.Ledger
	Env *exec.Env
	// User is the account at work, and Organisation the operator's name for receipts.
	User, Organisation string
	Rules              Rules
	// FlushLog stores the query log's waiting entries, so that a search sees them.
	FlushLog func(context.Context) error
	// Lock keeps every other eraser that has the same keys from changing a request.
	Lock func(context.Context) (unlock func(), _ error)
}

// Rules binds what a table's changed rows must meet. Only the server can, since they are SQL.
type Rules func(*delta.Snapshot) (*dml.Rules, []exec.Build, error)

// Who is the people that a statement names: by identifiers of one kind, or as the rows of one table.
type Who struct {
	Kind string
	// Values are as they were given. Skipped counts the others, which were NULL or empty.
	Values  []string
	Skipped int64
	// From is a scan whose filter chooses the rows. Any tables that it probes have been built.
	From *exec.Scan
	// KeyTables are the tables of the lake that the statement reads, each with the columns that it names.
	KeyTables map[string][]string
}

// Options are those of an ERASE.
type Options struct {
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

// requestID takes milliseconds to compile, which no other statement should pay at every start.
var requestID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN ._:/#-]{0,63}$`) })

// Erase records a request and takes it as far as it can go now. With the id
// of an earlier request, it goes on with that one.
func (o *Eraser) Erase(ctx context.Context, options Options) (Outcome, error) {
	if options.ID != "" && !requestID().MatchString(options.ID) {
		return Outcome{}, fault.Invalid.New("a request's id is up to 64 letters, digits, spaces and . _ : / # -, such as a ticket's number; it is kept for good, so it must not name the person")
	}
	if options.Received.After(time.Now().Add(24 * time.Hour)) {
		return Outcome{}, fault.Invalid.New("RECEIVED is in the future")
	}
	if !options.DryRun {
		unlock, err := o.Lock(ctx)
		if err != nil {
			return Outcome{}, err
		}
		defer unlock()
	}
	earlier, err := ledger.Get(ctx, o.Lake, options.ID)
	if err != nil {
		return Outcome{}, err
	}
	if earlier != nil && !options.DryRun {
		return o.repeat(ctx, earlier, options)
	}
	e, err := o.resolve(ctx, options)
	switch {
	case err != nil:
		return Outcome{}, err
	case options.DryRun:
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

// repeat goes on with a request that a statement names again, if the statement says nothing else of it.
func (o *Eraser) repeat(ctx context.Context, r *ledger.Request, options Options) (Outcome, error) {
	switch isSame, err := o.isForSame(ctx, r, options.Who); {
	case err != nil:
		return Outcome{}, err
	case !isSame:
		return Outcome{}, fault.Invalid.New("request %s is for other subjects; give these a request id of their own", r.ID)
	case options.Regulation != "" && options.Regulation != r.Regulation:
		return Outcome{}, fault.Invalid.New("request %s is under the %s, and that cannot be changed; leave out UNDER", r.ID, r.Regulation)
	case !options.Received.IsZero() && !options.Received.Truncate(time.Second).Equal(r.Received):
		return Outcome{}, fault.Invalid.New("request %s was received at %s, and that cannot be changed; leave out RECEIVED", r.ID, utc(r.Received))
	case r.Status == ledger.Complete:
		const detail = "it was completed before, and nothing was done now; VERIFY ERASURE looks for the subjects again"
		return Outcome{r.ID, string(r.Status), []ledger.Step{{Name: stepReceipt, Rows: r.RowsErased, Detail: detail}}}, nil
	}
	return o.resume(ctx, r, options, nil)
}

// isForSame reports whether a request knows everyone that a statement names.
func (o *Eraser) isForSame(ctx context.Context, r *ledger.Request, who Who) (bool, error) {
	known, err := o.Matcher(ctx, r)
	if err != nil {
		return false, err
	}
	if who.From == nil && r.Plan.From == "" {
		given := parseGiven(who)
		unknown := slices.DeleteFunc(slices.Clone(given.Given), func(id subject.Identifier) bool { return known.WasGiven(id, given.Spellings[id]) })
		// A placeholder is valid by its form, and the request has counted it as invalid.
		return int64(len(unknown)) <= r.Plan.Invalid && len(unknown) < len(given.Given), nil
	}
	if who.From == nil {
		return false, nil
	}
	if dir, err := o.Lake.RealDir(who.From.Snapshot.Table.Dir); err != nil || dir != r.Plan.From {
		return false, err
	}
	set, _, err := o.matchRows(ctx, who)
	if err != nil {
		return false, err
	}
	for tuple := range set.Tuples {
		if !known.HasTuple(tuple) {
			return false, nil
		}
	}
	return true, nil
}

// resume goes on with an open request, under the options' retention if they have one. decide may first change its subjects.
func (o *Eraser) resume(ctx context.Context, r *ledger.Request, options Options, decide func(*subject.Set) error) (Outcome, error) {
	set, err := o.Subjects(ctx, r)
	if err == nil && decide != nil {
		err = decide(set)
	}
	if err != nil {
		return Outcome{}, err
	}
	e := o.newErasure(r, set)
	if err := e.survey(ctx); err != nil {
		return Outcome{}, err
	}
	if options.Retention != nil {
		if err := e.retainFor(options); err != nil {
			return Outcome{}, err
		}
	}
	// Rows that have arrived since may link more, or show a value with somebody else.
	wasLinked := r.Plan.Linked
	if err := e.link(ctx); err != nil {
		return Outcome{}, err
	}
	if err := o.PutSubjects(ctx, r, e.set, e.matcher); err != nil {
		return Outcome{}, err
	}
	if options.Retention != nil || decide != nil || r.Plan.Linked != wasLinked {
		r.Status, r.NextAttempt = ledger.Running, time.Now()
		if err := o.Save(ctx, r); err != nil {
			return Outcome{}, err
		}
	}
	return e.run(ctx)
}

// An Approval is a decision on all the doubts of a request.
type Approval struct {
	// All takes every doubt for the subjects'. Otherwise only those with the Numbers are.
	All     bool
	Numbers []int
}

// Approve ends a request's review, and takes it as far as it can go now. It uses the options' id and retention only.
func (o *Eraser) Approve(ctx context.Context, options Options, approval Approval) (Outcome, error) {
	unlock, err := o.Lock(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	r, err := Request(ctx, o.Lake, options.ID)
	if err != nil {
		return Outcome{}, err
	}
	if r.Status != ledger.Review {
		return Outcome{}, fault.Invalid.New("request %s has no doubts to decide: it is %s", r.ID, r.Status)
	}
	return o.resume(ctx, r, options, func(set *subject.Set) error {
		for i := 0; approval.All && i < len(set.Doubts); i++ {
			approval.Numbers = append(approval.Numbers, set.Doubts[i].Number)
		}
		return set.Decide(approval.Numbers, o.User, time.Now().UTC().Truncate(time.Second))
	})
}

// Finish goes on with every open request or, with onlyDue, those whose time has come. It uses the options' retention only.
func (o *Eraser) Finish(ctx context.Context, options Options, onlyDue bool) (outcomes []Outcome, _ error) {
	unlock, err := o.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := o.Lake.StartRecord(ctx); err != nil {
		return nil, err
	}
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
		outcome, err := o.resume(ctx, r, options, nil)
		if err != nil && (ctx.Err() != nil || errors.Is(err, fault.Invalid) && options.Retention != nil) {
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
