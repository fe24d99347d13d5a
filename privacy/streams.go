package privacy

import (
	"time"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/vacuum"
)

// streamWarning tells the owners of a table's streams when a dry run's cut would come, and whom it would stop.
// An erasure that changes the table also cuts its own commit, which follows the snapshot.
func (e *erasure) streamWarning(s *delta.Snapshot, report *vacuum.Report, changesTable bool) (string, error) {
	retention, err := s.Duration(delta.PropDeletedRetention, delta.DefaultRetention)
	if err != nil {
		return "", err
	}
	if e.Plan.Retention != nil {
		retention = *e.Plan.Retention
	}
	cut, at := report.Cut, time.Time{}
	if changesTable {
		cut, at = s.Version+2, time.Now().Add(retention)
	} else if wait, waits := report.Waits(s.Version + 1); waits {
		at = wait.Until
	}
	when := "at once"
	if at.After(time.Now()) {
		when = "from " + at.UTC().Format(time.DateTime) + " UTC"
	}
	return "the log is cut " + when + ", and " + vacuum.StreamWarning(cut), nil
}
