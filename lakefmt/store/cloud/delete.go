package cloud

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"syscall"

	"dredge/internal/parallel"
	"dredge/lakefmt/store"
)

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, keys ...string) error {
	if err := s.deleteObjects(ctx, keys); err != nil {
		return err
	}
	return s.deleteGCSFolders(ctx, keys)
}

func (s *Store) deleteObjects(ctx context.Context, keys []string) error {
	var objects []object
	for _, key := range keys {
		s.tails.Remove(key)
		dir, isFolder := strings.CutSuffix(key, "/")
		if !isFolder {
			objects = append(objects, object{name: s.name(key)})
			continue
		}
		markers, err := s.markersOf(ctx, dir)
		if objects = append(objects, markers...); err != nil {
			return failed("delete", key, err)
		}
	}
	if len(objects) == 0 {
		return nil
	}
	// A full store refuses even the probe, and only deletes can mend that.
	if err := s.probe(ctx); err != nil && !store.IsFull(err) {
		return err
	}
	for i, err := range s.remove(ctx, objects) {
		if err != nil {
			return failed("delete", s.key(objects[i].name), err)
		}
	}
	return nil
}

// markersOf returns what stands for an empty folder: a marker, or under Azure's hierarchical namespace a blob of its name.
func (s *Store) markersOf(ctx context.Context, dir string) ([]object, error) {
	entries, err := s.children(ctx, dir, 2)
	azure, isAzure := s.bucket.(*azureBucket)
	switch {
	case errors.Is(err, fs.ErrNotExist) && isAzure:
		isFolder, err := retry(ctx, func(ctx context.Context) (bool, error) { return azure.isFolder(ctx, s.name(dir)) })
		if !isFolder {
			return nil, err
		}
		return []object{{name: s.name(dir)}}, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil || len(entries) != 1 || !isMarker(entries[0]):
		return nil, cmp.Or(err, error(syscall.ENOTEMPTY))
	}
	return []object{{name: s.folder(dir)}}, nil
}

// remove returns an error or nil for each object. A batch that partly fails is sent again with only what is left of it.
func (s *Store) remove(ctx context.Context, objects []object) []error {
	errs, size := make([]error, len(objects)), s.bucket.batchSize()
	for i := range errs {
		errs[i] = context.Canceled
	}
	_ = parallel.Each(ctx, 2*parallel.Waiters(), (len(objects)+size-1)/size, func(ctx context.Context, batch int) error { // errs has the errors
		var waiting []int
		for i := batch * size; i < min(len(objects), (batch+1)*size); i++ {
			waiting = append(waiting, i)
		}
		_ = try(ctx, func(ctx context.Context) (again error) {
			sent, left := make([]object, len(waiting)), waiting[:0:0]
			for i, at := range waiting {
				sent[i] = objects[at]
			}
			for i, err := range s.bucket.remove(ctx, sent) {
				if err = explain(err); errors.Is(err, fs.ErrNotExist) {
					err = nil
				}
				r, isRefusal := errors.AsType[refusal](err)
				if errs[waiting[i]] = err; err != nil && (!isRefusal || r.passes()) {
					left, again = append(left, waiting[i]), err
				}
			}
			waiting = left
			return again
		})
		return nil
	})
	return errs
}

// Remnants implements store.Store.
func (s *Store) Remnants(ctx context.Context, prefix string) ([]store.Remnant, error) {
	all, err := s.bucket.remnants(ctx, s.prefix+prefix)
	if answered(err, http.StatusNotImplemented) { // a service without versions
		err = nil
	}
	for i := range all {
		all[i].Key = s.key(all[i].Key)
	}
	return all, failed("list the old versions of", s.Location(prefix), err)
}

var errHides = errors.New("it hides an old version that stays")

// Destroy implements store.Store. Markers go last: without its marker, an old version that stays would be the file again.
func (s *Store) Destroy(ctx context.Context, remnants []store.Remnant) []error {
	errs, stays := make([]error, len(remnants)), map[string]bool{}
	for _, kind := range []store.RemnantKind{store.OldVersion, store.DeleteMarker} {
		var objects []object
		var places []int
		for i, r := range remnants {
			if r.Kind == kind && stays[r.Key] {
				errs[i] = errHides
			} else if r.Kind == kind {
				objects, places = append(objects, object{s.name(r.Key), r.ID}), append(places, i)
			}
		}
		for i, err := range s.remove(ctx, objects) {
			if errs[places[i]] = err; err != nil {
				stays[remnants[places[i]].Key] = true
			}
		}
	}
	for i, r := range remnants {
		switch r.Kind {
		case store.SoftDeleted:
			errs[i] = errors.New("the store's soft delete keeps it")
		case store.Upload:
			if err := try(ctx, func(ctx context.Context) error { return s.bucket.abortUpload(ctx, s.name(r.Key), r.ID) }); !errors.Is(err, fs.ErrNotExist) {
				errs[i] = err
			}
		}
	}
	return errs
}
