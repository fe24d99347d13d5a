package delta

import (
	"context"
	"errors"

	"dredge/internal/fault"
)

// maxAttempts is how often a statement may lose a race before it gives up.
const maxAttempts = 200

// Retry calls attempt until it ends in anything but ErrLost.
func (t *Table) Retry(ctx context.Context, attempt func() error) error {
	err := attempt()
	if !errors.Is(err, ErrLost) {
		return err
	}
	t.turn.Lock()
	defer t.turn.Unlock()
	return t.RetryHeld(ctx, attempt)
}

// RetryHeld is Retry for a writer that others in this process are waiting for.
func (t *Table) RetryHeld(ctx context.Context, attempt func() error) error {
	err := ErrLost
	for n := 1; errors.Is(err, ErrLost); n++ {
		if cause := context.Cause(ctx); cause != nil {
			return cause
		}
		if n == maxAttempts {
			return fault.Conflict.New("table %s: other writers got in first %d times in a row; nothing was changed", t.Dir, n)
		}
		err = attempt()
	}
	return err
}
