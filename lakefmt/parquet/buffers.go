package parquet

import (
	"math/bits"
	"sync"
)

// Chunks are megabytes each. Reusing their buffers spares the kernel from
// clearing fresh pages for every one.
var bufferPools [bits.UintSize]sync.Pool

// A lease collects pooled buffers that are returned together.
type lease []*[]byte

func (l *lease) allocate(n int) []byte {
	class := bits.Len(uint(n))
	buf, _ := bufferPools[class].Get().(*[]byte)
	if buf == nil {
		buf = new(make([]byte, 1<<class))
	}
	*l = append(*l, buf)
	return (*buf)[:n]
}

func (l *lease) release() {
	for _, buf := range *l {
		bufferPools[bits.Len(uint(len(*buf)-1))].Put(buf)
	}
	*l = nil
}
