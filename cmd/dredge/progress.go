package main

import (
	"os"
	"sync"
	"time"

	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"dredge/exec"
)

const (
	// barDelay keeps quick statements from flashing a bar.
	barDelay    = 300 * time.Millisecond
	barInterval = 100 * time.Millisecond
)

// showProgress draws a bar on a terminal until the returned function is called.
func showProgress(progress *exec.Progress) (stop func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() {}
	}
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		var bar *progressbar.ProgressBar
		for wait := barDelay; ; wait = barInterval {
			select {
			case <-stopped:
				if bar != nil {
					_ = bar.Clear() // a bar that cannot be drawn harms nothing
				}
				return
			case <-time.After(wait):
			}
			total := progress.Total.Load()
			if total == 0 {
				continue
			}
			if bar == nil {
				bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowBytes(true), progressbar.OptionShowCount())
			}
			// More work may turn up, so the bar must not reach its end.
			bar.ChangeMax64(total)
			_ = bar.Set64(min(progress.Done.Load(), total-1))
		}
	}()
	return sync.OnceFunc(func() {
		close(stopped)
		<-done
	})
}

// clearing takes the bar away before a printer starts on its output.
type clearing struct {
	printer
	stop func()
}

func beforeFirst(stop func(), out printer) printer { return clearing{out, stop} }

func (c clearing) Row(values []sqltypes.Value) error {
	c.stop()
	return c.printer.Row(values)
}

func (c clearing) Affected(rows uint64) error {
	c.stop()
	return c.printer.Affected(rows)
}
