package store

import (
	"errors"
	"os"
)

// writebackStep is how many bytes gather before the disk is asked to take them.
const writebackStep = 2 << 20

type localWriter struct {
	store            *Local
	key              string
	file             *os.File
	written, started int64
	kept             bool
}

// Write starts writeback as it goes, so that the disk works while the caller
// computes and the sync in Close finds little left to do.
func (w *localWriter) Write(p []byte) (int, error) {
	done := 0
	for done < len(p) {
		n, err := w.file.Write(p[done:min(len(p), done+writebackStep)])
		done += n
		w.written += int64(n)
		if err != nil {
			return done, explainFull(err)
		}
		if w.written-w.started >= writebackStep {
			// Whole pages only: writing to a page under writeback stalls.
			end := w.written &^ (1<<16 - 1)
			startWriteback(w.file, w.started, end-w.started)
			w.started = end
		}
	}
	return done, nil
}

func (w *localWriter) Close() error {
	if err := w.syncAndClose(); err != nil {
		return explainFull(err)
	}
	w.kept = true
	w.store.touch(w.key)
	return nil
}

func (w *localWriter) syncAndClose() error { return errors.Join(w.file.Sync(), w.file.Close()) }

func (w *localWriter) Abort() {
	if !w.kept {
		// A file that cannot be removed now is an orphan for VACUUM.
		_ = w.file.Close()
		_ = w.store.root.Remove(w.key)
	}
}
