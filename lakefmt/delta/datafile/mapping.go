package datafile

import (
	"dredge/internal/fault"
	"dredge/lakefmt/schema"
)

// CheckMapping fails if the file has some column under the name that users see, and none under its physical name.
// Its rows would read as NULL, and a rewrite would store that.
func (f *File) CheckMapping() error {
	// A column of another type than the table's is there too, and reading it gives the error.
	has := func(field schema.Field, byID bool) bool {
		c, err := f.Column(schema.Path{field}, byID)
		return err != nil || c.Stored()
	}
	hasPlainName := false
	for _, field := range f.Snapshot.DataFields() {
		if has(field, f.Snapshot.ByID()) {
			return nil
		}
		hasPlainName = hasPlainName || has(schema.Optional(field.Name, field.Type), false)
	}
	if !hasPlainName {
		return nil
	}
	name := f.Snapshot.Table.Dir + "/" + f.Add.Path
	return fault.Corrupt.New("%s was written without the table's column mapping, so its columns would read as NULL", name)
}
