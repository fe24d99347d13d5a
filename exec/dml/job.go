package dml

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"slices"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/cluster"
	"dredge/exec/join"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
)

func init() {
	gob.Register(new(Job))
	gob.Register(new(reorgRecipe))
}

// A Job is a statement's tasks as a worker gets them. The plan has functions
// in it and cannot travel, so the worker binds it again from its recipe.
type Job struct {
	Recipe any
	Table  delta.Outline
	Builds []join.Contents
	// Label is in the name of every file that the job writes.
	Label                         string
	DryRun, NoPruning, NoPageCopy bool
}

// A report is a worker's answer to a slice.
type report struct {
	// Results has one for each bundle.
	Results []*result
	// Matched and Counts are a MERGE's, and Tagged the columns that the query log has to name.
	Matched []int32
	Counts  [2][2]int64
	Tagged  []string
}

// A tasker is a statement that is a task for each bundle of files.
type tasker interface {
	// share is what its tasks have in common. Without a recipe they stay in this process.
	share() (recipe any, builds []exec.Build)
	// ready sets up a statement whose builds have been loaded.
	ready()
	runBundle(ctx context.Context, r *Run, s *delta.Snapshot, files []*delta.Add) (*result, error)
}

// runBundles runs the tasks on this machine's cores or, if they are many, on the cluster.
func runBundles(ctx context.Context, r *Run, s *delta.Snapshot, statement tasker, bundles [][]*delta.Add) ([]*result, error) {
	size, output := delta.Bytes(slices.Concat(bundles...)), r.Files(s)
	recipe, builds := statement.share()
	if recipe == nil || !r.Cluster.Takes(len(bundles), size) {
		if err := r.Expect(ctx, size); err != nil {
			return nil, err
		}
		return parallel.Map(ctx, datafile.Workers(s.Table, len(bundles), size), bundles, func(ctx context.Context, files []*delta.Add) (*result, error) {
			return statement.runBundle(ctx, r, s, files)
		})
	}
	r.Progress.Total.Add(size)
	job, err := newJob(ctx, r, s, recipe, builds)
	if err != nil {
		return nil, err
	}
	reports, err := cluster.Run[report](ctx, r.Cluster, job, bundles, size, func(n int64) { r.Progress.Done.Add(n) })
	var all result
	var results []*result
	for _, done := range reports {
		for _, each := range done.Results {
			all.merge(each)
		}
		if m, isMerge := statement.(*Merge); isMerge {
			m.absorb(done)
		}
		results = append(results, done.Results...)
		r.NoteRead(s.Table, done.Tagged)
	}
	return results, errors.Join(err, output.Adopt(ctx, job.Label, &all.Actions))
}

func newJob(ctx context.Context, r *Run, s *delta.Snapshot, recipe any, builds []exec.Build) (job *Job, err error) {
	job = &Job{Recipe: recipe, Label: rand.Text()[:12] + "-", DryRun: r.DryRun, NoPruning: r.NoPruning, NoPageCopy: r.NoPageCopy}
	if job.Table, err = s.Outline(); err != nil {
		return nil, err
	}
	job.Builds, err = parallel.Map(ctx, 1, builds, func(_ context.Context, b exec.Build) (join.Contents, error) { return b.Table.Contents() })
	return job, err
}

// Work runs a slice of the job in a worker. bind knows the recipes of the layers above.
func (j *Job) Work(ctx context.Context, env *exec.Env, lake *catalog.Lake, slice cluster.Slice, bind func(recipe any) (Statement, error)) (_ any, err error) {
	var bundles [][]*delta.Add
	s, err := j.Table.Of(lake.At(j.Table.Dir))
	if err = cmp.Or(err, slice(&bundles)); err != nil {
		return nil, err
	}
	env.NoPruning, env.NoPageCopy = j.NoPruning, j.NoPageCopy
	statement, err := j.statement(ctx, s, bind)
	if err != nil {
		return nil, err
	}
	r, done := &Run{Env: env, DryRun: j.DryRun}, new(report)
	r.Files(s).Label = j.Label
	if done.Results, err = runBundles(ctx, r, s, statement, bundles); err != nil {
		return nil, r.output.Settle(ctx, err)
	}
	if m, isMerge := statement.(*Merge); isMerge {
		m.tell(done)
	}
	for _, c := range env.TaggedColumns() {
		done.Tagged = append(done.Tagged, c.Name)
	}
	return done, nil
}

func (j *Job) statement(ctx context.Context, s *delta.Snapshot, bind func(any) (Statement, error)) (tasker, error) {
	if recipe, ok := j.Recipe.(*reorgRecipe); ok {
		return &Reorg{Target: &exec.Scan{Snapshot: s}, Rewrite: recipe.Rewrite}, nil
	}
	bound, err := bind(j.Recipe)
	if err != nil {
		return nil, err
	}
	statement := bound.(tasker)
	_, builds := statement.share()
	if len(builds) != len(j.Builds) {
		return nil, join.ErrOtherPlan
	}
	for i, b := range builds {
		if err := b.Table.Load(j.Builds[i]); err != nil {
			return nil, err
		}
		b.Table.Interrupted = func() error { return context.Cause(ctx) }
	}
	statement.ready()
	return statement, nil
}
