package column

import "github.com/apache/arrow-go/v18/arrow"

// Builders gather rows, with a builder for each column. The first rows give them their types.
type Builders []*Builder

// Fit makes a builder for each column that has none, and returns them all.
func (b *Builders) Fit(row []arrow.Array) Builders {
	for _, values := range row[len(*b):] {
		*b = append(*b, NewBuilder(values.DataType()))
	}
	return *b
}

// Add copies the chosen rows of some columns.
func (b *Builders) Add(row []arrow.Array, rows []int32) {
	for c, builder := range b.Fit(row) {
		builder.AppendRows(row[c], rows)
	}
}

// AddRange copies rows lo to hi.
func (b *Builders) AddRange(row []arrow.Array, lo, hi int) {
	for c, builder := range b.Fit(row) {
		builder.AppendRange(row[c], lo, hi)
	}
}

// Size is the memory that the rows take, in bytes.
func (b Builders) Size() (size int) {
	for _, builder := range b {
		size += builder.Size()
	}
	return size
}

// Arrays returns the rows so far.
func (b Builders) Arrays() (columns []arrow.Array) {
	for _, builder := range b {
		columns = append(columns, builder.Array())
	}
	return columns
}

// Reset empties the builders and keeps their memory.
func (b Builders) Reset() {
	for _, builder := range b {
		builder.Reset()
	}
}
