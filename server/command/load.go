package command

import (
	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/server/dialect"
)

func (r *runner) closeUpload() {}

func (r *runner) bindLoad(*dialect.Load) (dml.Statement, error) { return nil, fault.Unsupported }
