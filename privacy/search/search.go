package search

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"dredge/exec"
	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
	"dredge/privacy/inventory"
	"dredge/privacy/subject"
)

// A Search is for the people that a matcher knows, in some tables and loose files.
type Search struct {
	Matcher   *subject.Matcher
	Inventory *inventory.Inventory
	Tables    []*inventory.Table
	Loose     []inventory.Item
	// Suspect has, for the tables that held the people, when they last did. In
	// a file of that age any unused dictionary entry counts, since it may be a
	// name or a street, which no identifier would reveal.
	Suspect map[string]time.Time
	// Cleared, if set, is when a search last found nobody in what it could read. Nothing written since is taken on suspicion.
	Cleared time.Time
	Env     *exec.Env
}

type searcher struct {
	Search
	store        store.Store
	kindsByName  map[string]string
	files, bytes atomic.Int64
}

// A probe examines one thing. If that holds someone, it fills in the finding's place.
type probe struct {
	Finding
	examine func(context.Context, *Finding) error
	// file is set for a table's data file.
	file *delta.Add
}

// Run searches on all cores, or on the cluster. It fails only if it is interrupted, or that does.
func (s Search) Run(ctx context.Context) (Result, error) {
	r := &searcher{Search: s, store: s.Inventory.Store, kindsByName: s.Inventory.KindsByName()}
	var probes []*probe
	for _, t := range s.Tables {
		probes = append(probes, r.probesOf(t)...)
	}
	for _, item := range s.Loose {
		probes = append(probes, r.itemProbe(nil, item, LooseFile))
	}
	rest, err := r.delegate(ctx, probes)
	if err == nil {
		err = r.runAll(ctx, rest)
	}
	result := Result{Files: r.files.Load(), Bytes: r.bytes.Load()}
	if err := s.Inventory.Unlisted; err != nil {
		result.Findings = append(result.Findings, Finding{Key: ".", Place: Unreadable, Detail: err.Error()})
	}
	for _, p := range probes {
		if p.Remnant = s.Inventory.Remnants[p.Key]; p.Remnant != nil && p.Place != "" && p.Place != Unreadable {
			p.Place = OldVersion
		}
		if p.Place != "" {
			result.Findings = append(result.Findings, p.Finding)
		}
	}
	return result, err
}

func (s *searcher) runAll(ctx context.Context, probes []*probe) error {
	workers := parallel.Cores()
	if store.IsRemote(s.store, ".") {
		workers = parallel.Waiters()
	}
	return parallel.Each(ctx, workers, len(probes), func(ctx context.Context, i int) error {
		// What is gone holds nobody.
		if err := probes[i].run(ctx); err != nil && !errors.Is(err, fs.ErrNotExist) {
			probes[i].Place, probes[i].Detail = Unreadable, err.Error()
		}
		return context.Cause(ctx)
	})
}

func (p *probe) run(ctx context.Context) (err error) {
	defer fault.Corrupt.Recover(&err)
	return p.examine(ctx, &p.Finding)
}

func (s *searcher) count(bytes int64) {
	s.files.Add(1)
	s.bytes.Add(bytes)
}

func (s *searcher) probesOf(t *inventory.Table) []*probe {
	probes := []*probe{{Finding: Finding{Table: t, Key: t.Dir}, examine: s.definition}}
	others := t.Items
	if t.Snapshot != nil {
		var former []*delta.Add
		former, others = t.Former()
		for _, add := range t.Snapshot.Files {
			probes = append(probes, s.dataProbe(t, add, true))
		}
		for _, add := range former {
			probes = append(probes, s.dataProbe(t, add, false))
		}
	}
	for _, item := range others {
		switch {
		case store.Within(item.Key, t.LogKey("")):
			probes = append(probes, s.itemProbe(t, item, Log))
		case store.Within(item.Key, path.Join(t.Dir, delta.ManifestDir)):
			probes = append(probes, s.itemProbe(t, item, Manifest))
		case item.IsDir:
			probes = append(probes, s.itemProbe(t, item, Folder))
		default:
			probes = append(probes, s.itemProbe(t, item, OtherFile))
		}
	}
	return probes
}

func (s *searcher) definition(_ context.Context, f *Finding) error {
	t := f.Table
	if t.Unreadable != nil {
		return errors.New(t.Unreadable.Error()) // whatever its cause, the table is not gone
	}
	texts := []string{t.Dir}
	if t.Snapshot != nil {
		m := t.Snapshot.Metadata
		texts = append(texts, m.Name, m.Description, m.SchemaString)
		for name, value := range m.Configuration {
			texts = append(texts, name, value)
		}
	}
	if s.Matcher.InText([]byte(strings.Join(texts, "\n"))) {
		f.Place = Definition
	}
	return nil
}

// itemProbe examines anything but a table's data file.
func (s *searcher) itemProbe(t *inventory.Table, item inventory.Item, place Place) *probe {
	f := Finding{Table: t, Key: item.Key}
	if place == Log {
		f.Version = delta.VersionOfLogFile(path.Base(item.Key))
	}
	return &probe{Finding: f, examine: func(ctx context.Context, f *Finding) (err error) {
		holds := s.inPath(t, item)
		switch {
		case holds:
		case item.Remnant != nil && !item.HasBytes():
			if r := item.Remnant; r.Opaque() && (s.Cleared.IsZero() || !r.Written.After(s.Cleared)) {
				err = errors.New("it is " + string(r.Kind) + ", which cannot be searched")
			}
		case item.IsDir:
			_, err = s.store.List(ctx, item.Key)
		case item.IsLink:
			// What it leads to is listed under its own name, unless that is outside the lake.
			_, err = s.store.Stat(ctx, item.Key)
		default:
			holds, err = s.inFile(ctx, item.Key, t == nil)
			if !holds && err == nil && place == Log {
				holds, err = s.inActions(ctx, t, item.Key)
			}
		}
		if holds {
			f.Place = place
		}
		return err
	}}
}

func (s *searcher) inPath(t *inventory.Table, item inventory.Item) bool {
	if t == nil {
		for folder := range strings.SplitSeq(item.Key, "/") {
			name, value, _ := delta.ParsePartitionFolder(folder)
			if kind, known := s.kindsByName[strings.ToLower(name)]; known && s.Matcher.Is(kind, value, false) {
				return true
			}
		}
		return s.Matcher.InName(item.Key)
	}
	return s.Matcher.InName(strings.TrimPrefix(item.Key, t.Dir)) || s.inPartition(t, t.PartitionOf(item.Key))
}

func (s *searcher) inPartition(t *inventory.Table, values delta.PartitionValues) bool {
	for name, value := range values {
		if s.Matcher.InText([]byte(value)) {
			return true
		}
		for _, id := range t.Identifiers {
			if f := id.Path[0]; strings.EqualFold(f.Stored(), name) && s.Matcher.Is(id.Kind, value, f.Type.Kind.IsNumber()) {
				return true
			}
		}
	}
	return false
}

func (s *searcher) inStatistics(t *inventory.Table, add *delta.Add) bool {
	for _, id := range t.Identifiers {
		for _, bound := range add.Statistics().Bounds(delta.StatsKeyOf(id.Path)) {
			if s.Matcher.Is(id.Kind, bound, id.Path.Last().Type.Kind.IsNumber()) {
				return true
			}
		}
	}
	return false
}

// inActions finds in a log file the identifiers that no search of text could: numbers, and short ones.
func (s *searcher) inActions(ctx context.Context, t *inventory.Table, key string) (bool, error) {
	if len(t.Identifiers) == 0 {
		return false, nil
	}
	actions, err := t.ReadLogFile(ctx, key)
	if err != nil {
		return false, err
	}
	for _, add := range append(actions.Adds, actions.Changes...) {
		if s.inPartition(t, add.PartitionValues) || s.inStatistics(t, add) {
			return true, nil
		}
	}
	for _, r := range actions.Removes {
		if s.inPartition(t, r.PartitionValues) {
			return true, nil
		}
	}
	return false, nil
}
