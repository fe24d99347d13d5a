package server

import (
	"context"
	"time"

	"dredge/catalog"
)

const (
	// watchInterval is how soon something is seen to be due.
	watchInterval = time.Second
	// remoteInterval is how soon another process's request or event is, where each look is paid for.
	remoteInterval = 30 * time.Second
)

// A watch paces a loop that follows a system table.
type watch struct {
	lake   *catalog.Lake
	table  catalog.SystemTable
	looked time.Time
	// seen is the version that was last read.
	seen int64
}

func (w *watch) ifChanged(ctx context.Context, read func() error) {
	if w.lake.IsRemote() && w.table.KnownVersion(w.lake) == w.seen && time.Since(w.looked) < remoteInterval {
		return
	}
	w.looked = time.Now()
	if s, err := w.table.Latest(ctx, w.lake); err == nil && s.Version != w.seen && read() == nil {
		w.seen = s.Version
	}
}

// next reports false once ctx has ended.
func (*watch) next(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(watchInterval):
		return true
	}
}
