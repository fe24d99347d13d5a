package zorder

import (
	"sync"

	"dredge/lakefmt/column"
)

// A pool reuses builders for rows of one shape, and so their memory.
type pool struct{ spare sync.Pool }

func (p *pool) get() *column.Builders {
	if b, ok := p.spare.Get().(*column.Builders); ok {
		return b
	}
	return new(column.Builders)
}

func (p *pool) put(b *column.Builders) {
	b.Reset()
	p.spare.Put(b)
}
