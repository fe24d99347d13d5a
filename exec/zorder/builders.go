package zorder

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/lakefmt/column"
)

// builders gather rows, a builder for each column.
type builders []*column.Builder

func (b *builders) fit(row []arrow.Array) builders {
	for _, values := range row[len(*b):] {
		*b = append(*b, column.NewBuilder(values.DataType()))
	}
	return *b
}

func (b *builders) add(row []arrow.Array, rows []int32) {
	for c, builder := range b.fit(row) {
		builder.AppendRows(row[c], rows)
	}
}

// addRange returns the bytes held afterwards.
func (b *builders) addRange(row []arrow.Array, lo, hi int) (size int) {
	for c, builder := range b.fit(row) {
		builder.AppendRange(row[c], lo, hi)
		size += builder.Size()
	}
	return size
}

func (b *builders) arrays() (columns []arrow.Array) {
	for _, builder := range *b {
		columns = append(columns, builder.Array())
	}
	return columns
}

func (b *builders) reset() {
	for _, builder := range *b {
		builder.Reset()
	}
}

// A pool reuses builders for rows of one shape, and so their memory.
type pool struct{ spare sync.Pool }

func (p *pool) get() *builders {
	if b, ok := p.spare.Get().(*builders); ok {
		return b
	}
	return new(builders)
}

func (p *pool) put(b *builders) {
	b.reset()
	p.spare.Put(b)
}
