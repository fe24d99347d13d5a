package tables

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/policy"
	"dredge/server/session"
)

// GMS passes a table only a string or a time for AS OF, so the kind of travel
// and its operands are joined by this.
const asOfSeparator = "\x00"

// unbound stands for a parameter while a statement is only being prepared.
const unbound = "?"

// EncodeAsOf joins "version", "timestamp" or "changes" and its operands.
func EncodeAsOf(words ...string) string { return strings.Join(words, asOfSeparator) }

// VersionOf returns the version of a table that a number or a time names.
func VersionOf(ctx *sql.Context, latest *delta.Snapshot, operand string, isTime bool) (int64, error) {
	if operand == unbound {
		return latest.Version, nil
	}
	if !isTime {
		version, err := strconv.ParseInt(operand, 10, 64)
		if err != nil {
			return 0, fault.Invalid.New("a version must be a whole number")
		}
		return version, nil
	}
	at, err := parseTime(ctx, operand)
	if err != nil {
		return 0, err
	}
	return latest.VersionAt(ctx, at)
}

func parseTime(ctx *sql.Context, text string) (time.Time, error) {
	convert, err := session.Of(ctx).Converter(ctx)
	if err != nil {
		return time.Time{}, err
	}
	micros, ok := convert.Convert(text, schema.Of(schema.String), schema.Of(schema.Timestamp))
	if !ok {
		return time.Time{}, fault.Invalid.New("a time must be spelled like '2024-01-31 12:00:00'")
	}
	return time.UnixMicro(micros.(int64)), nil
}

// At returns a version of a table, under today's tags, once it is sure that all its files are still there.
func At(ctx *sql.Context, latest *delta.Snapshot, version int64) (*delta.Snapshot, error) {
	s, err := latest.Table.At(ctx, version)
	if err != nil {
		return nil, err
	}
	tagged, err := taggedAs(ctx, s, latest)
	return tagged, cmp.Or(err, latest.CheckFence(version), s.CheckStored(ctx, s.FilesNotIn(latest)))
}

func taggedAs(ctx *sql.Context, old, latest *delta.Snapshot) (*delta.Snapshot, error) {
	clearance, err := session.Of(ctx).Clearance()
	if clearance.All || err != nil {
		return old.TaggedAs(latest), err
	}
	latest, err = Governed(ctx, latest)
	return policy.AsOf(old, latest), err
}

func (t *Table) travel(ctx *sql.Context, latest *delta.Snapshot, asOf any) error {
	text, _ := asOf.(string)
	if at, isTime := asOf.(time.Time); isTime {
		text = at.Format("2006-01-02 15:04:05.999999")
	}
	words := strings.Split(text, asOfSeparator)
	if len(words) == 1 { // MySQL has no syntax for this, and GMS's own is a bare AS OF
		words = []string{"timestamp", text}
	}
	if words[0] == "changes" {
		return t.changes(ctx, latest, words[1:])
	}
	version, err := VersionOf(ctx, latest, words[1], words[0] == "timestamp")
	if err != nil {
		return err
	}
	s, err := At(ctx, latest, version)
	if err != nil {
		return err
	}
	return t.scan(ctx, s)
}

func (t *Table) changes(ctx *sql.Context, latest *delta.Snapshot, bounds []string) (err error) {
	if len(bounds) > 2 {
		return fault.Invalid.New("table_changes takes a table, a start and at most an end")
	}
	versions := []int64{0, latest.Version}
	for i, bound := range bounds {
		_, notNumber := strconv.ParseInt(bound, 10, 64)
		if versions[i], err = VersionOf(ctx, latest, bound, notNumber != nil); err != nil {
			return err
		}
		if i == 0 && notNumber != nil && bound != unbound {
			// A feed that starts at a time leaves out the version that was already current.
			start, _ := parseTime(ctx, bound)
			if committed, err := latest.CommitTime(ctx, versions[0]); err != nil {
				return err
			} else if committed.Before(start) {
				versions[0]++
			}
		}
	}
	end, changes := latest, []delta.Change(nil)
	if !slices.Contains(bounds, unbound) {
		if end, changes, err = latest.Table.Changes(ctx, versions[0], min(versions[1], latest.Version)); err != nil {
			return err
		}
	}
	if end, err = taggedAs(ctx, end, latest); err != nil {
		return err
	}
	t.Source = func(columns map[expr.Slot]schema.Path) exec.Source {
		return &exec.ChangeFeed{Snapshot: end, Changes: changes, Columns: columns, Masks: t.Masks}
	}
	return t.mask(ctx, end, exec.ChangeColumns...)
}
