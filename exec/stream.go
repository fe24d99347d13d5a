package exec

import (
	"context"
	"errors"

	"dredge/exec/expr"
	"dredge/internal/parallel"
)

// A Stream yields what a plan's batches were turned into, in the plan's order,
// while its workers run a bounded way ahead.
type Stream[T any] struct {
	parts  []streamPart[T]
	at     int
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

type streamPart[T any] struct {
	// admitted is closed once the reader is near enough for the part to start.
	admitted chan struct{}
	items    chan T
}

// itemsAhead is how many items a part makes before it waits for the reader.
const itemsAhead = 4

// ErrEnd ends a stream. It is not io.EOF, which a damaged file can give.
var ErrEnd = errors.New("the stream has ended")

// NewStream starts a plan. convert runs on the workers, and must copy what it keeps.
func NewStream[T any](ctx context.Context, env *Env, plan Plan, convert func(*expr.Batch, expr.Rows) (T, error)) (*Stream[T], error) {
	parts, err := plan.Parts(ctx, env)
	if err != nil {
		return nil, err
	}
	s := &Stream[T]{parts: make([]streamPart[T], len(parts)), done: make(chan struct{})}
	for i := range s.parts {
		s.parts[i] = streamPart[T]{make(chan struct{}), make(chan T, itemsAhead)}
	}
	for i := range 2 * parallel.Cores() {
		s.admit(i)
	}
	ctx, s.cancel = context.WithCancel(ctx)
	go func() {
		defer close(s.done)
		s.err = parallel.Each(ctx, parallel.Cores(), len(parts), func(ctx context.Context, i int) error { return s.parts[i].run(ctx, parts[i], convert) })
	}()
	return s, nil
}

func (s *Stream[T]) admit(part int) {
	if part < len(s.parts) {
		close(s.parts[part].admitted)
	}
}

func (p streamPart[T]) run(ctx context.Context, part Part, convert func(*expr.Batch, expr.Rows) (T, error)) error {
	select {
	case <-p.admitted:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	err := part(ctx, 1, func(feed Feed) error {
		return feed(func(b *expr.Batch, rows expr.Rows) error {
			item, err := convert(b, rows)
			if err != nil {
				return err
			}
			select {
			case p.items <- item:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	})
	if err == nil {
		close(p.items)
	}
	return err
}

// Next returns the next item, or ErrEnd.
func (s *Stream[T]) Next() (item T, _ error) {
	for ok := false; s.at < len(s.parts); s.at++ {
		select {
		case item, ok = <-s.parts[s.at].items:
		case <-s.done:
			if s.err != nil {
				return item, s.err
			}
			item, ok = <-s.parts[s.at].items
		}
		if ok {
			return item, nil
		}
		s.admit(s.at + 2*parallel.Cores())
	}
	return item, ErrEnd
}

// Close stops the workers and waits for them.
func (s *Stream[T]) Close() {
	s.cancel()
	<-s.done
}
