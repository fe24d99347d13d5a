package vacuum

import "fmt"

// StreamWarning says which streams a cut stops, given the oldest version that it leaves.
//
// When Spark starts a stream again it plans the last batch once more, although that is
// done. It needs the batch's commits for that, and those are what a cut has to delete.
func StreamWarning(cut int64) string {
	return fmt.Sprintf("a Spark stream whose last batch began before version %d cannot restart after the cut, "+
		"even if it is caught up: see Streams in docs/vacuum.md", cut)
}
