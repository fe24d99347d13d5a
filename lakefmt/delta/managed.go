package delta

import (
	"slices"
	"strings"
)

// IsCatalogManaged reports whether a catalog, and not the log in storage, has the last word on the table.
func (p *Protocol) IsCatalogManaged() bool {
	return slices.ContainsFunc(slices.Concat(p.ReaderFeatures, p.WriterFeatures), func(feature string) bool {
		return strings.HasPrefix(feature, "catalogManaged") || strings.HasPrefix(feature, "catalogOwned")
	})
}
