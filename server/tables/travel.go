package tables

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/engine"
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

func travel(ctx *sql.Context, t *engine.Table, asOf any) (*engine.Table, error) {
	text, _ := asOf.(string)
	if at, isTime := asOf.(time.Time); isTime {
		text = at.Format("2006-01-02 15:04:05.999999")
	}
	words := strings.Split(text, asOfSeparator)
	if len(words) == 1 { // MySQL has no syntax for this, and GMS's own is a bare AS OF
		words = []string{"timestamp", text}
	}
	if words[0] == "changes" {
		return changes(ctx, t, words[1:])
	}
	version, err := VersionOf(ctx, t.Snapshot, words[1], words[0] == "timestamp")
	if err != nil {
		return nil, err
	}
	return t.At(ctx, version)
}

func changes(ctx *sql.Context, t *engine.Table, bounds []string) (_ *engine.Table, err error) {
	if len(bounds) > 2 {
		return nil, fault.Invalid.New("table_changes takes a table, a start and at most an end")
	}
	if slices.Contains(bounds, unbound) {
		return t.NoChanges(ctx)
	}
	latest := t.Snapshot
	versions := []int64{0, latest.Version}
	for i, bound := range bounds {
		_, notNumber := strconv.ParseInt(bound, 10, 64)
		if versions[i], err = VersionOf(ctx, latest, bound, notNumber != nil); err != nil {
			return nil, err
		}
		if i == 0 && notNumber != nil {
			// A feed that starts at a time leaves out the version that was already current.
			start, _ := parseTime(ctx, bound)
			if committed, err := latest.CommitTime(ctx, versions[0]); err != nil {
				return nil, err
			} else if committed.Before(start) {
				versions[0]++
			}
		}
	}
	return t.Changes(ctx, versions[0], versions[1])
}
