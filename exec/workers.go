package exec

import (
	"context"
	"sync"

	"dredge/exec/expr"
)

// Gather runs a plan into states, one for each worker at most, and returns them.
func Gather[S any](ctx context.Context, env *Env, plan Plan, newState func() S, consume func(S, *expr.Batch, expr.Rows) error) ([]S, error) {
	var mu sync.Mutex
	var idle []S
	take := func() (s S) {
		mu.Lock()
		defer mu.Unlock()
		if len(idle) == 0 {
			return newState()
		}
		s, idle = idle[len(idle)-1], idle[:len(idle)-1]
		return s
	}
	err := plan.Each(ctx, env, func(feed Feed) error {
		s := take()
		err := feed(func(b *expr.Batch, rows expr.Rows) error { return consume(s, b, rows) })
		mu.Lock()
		defer mu.Unlock()
		idle = append(idle, s)
		return err
	})
	return idle, err
}
