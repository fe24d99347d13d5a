package delta

import (
	"strconv"

	"dredge/internal/fault"
)

// Another engine may have stored any text as a property's value. One that we
// cannot read stops what depends on it, and nothing else: the table can still be
// read, and the value corrected.

const howToCorrect = "correct it with ALTER TABLE ... SET TBLPROPERTIES"

// checkBoolean refuses a stored value that is neither true nor false.
func (s *Snapshot) checkBoolean(name string) error {
	value := s.Property(name)
	if _, ok := boolean.parse(value); ok || value == "" {
		return nil
	}
	return fault.Invalid.New("table %s: %s is %q, which is not true or false; %s", s.Table.Dir, name, value, howToCorrect)
}

// checkNumbers refuses a stored value that is not a whole number.
func (s *Snapshot) checkNumbers(names ...string) error {
	for _, name := range names {
		value := s.Property(name)
		if _, err := strconv.ParseInt(value, 10, 64); err != nil && value != "" {
			return fault.Corrupt.New("table %s: %s is %q, which is not a whole number", s.Table.Dir, name, value)
		}
	}
	return nil
}

// checkWriterProperties refuses a table whose properties leave it unclear what a commit owes it.
func (s *Snapshot) checkWriterProperties() error {
	if s.Protocol == nil {
		return nil
	}
	for _, p := range knownProperties {
		if !p.bindsWriters || !s.Protocol.Supports(p.feature) {
			continue
		}
		if err := s.checkBoolean(p.name); err != nil {
			return err
		}
	}
	return nil
}

// checkRemoverProperties is checkWriterProperties for a commit that deletes or changes rows.
func (s *Snapshot) checkRemoverProperties() error {
	if err := s.checkBoolean(PropAppendOnly); err != nil {
		return err
	}
	return s.checkWriterProperties()
}

// CheckpointsProtectedBefore returns the version below which the log may not be cut.
func (s *Snapshot) CheckpointsProtectedBefore() (int64, error) {
	if !s.Protocol.Supports(CheckpointProtection) {
		return 0, nil
	}
	return s.Number(PropProtectedBefore, 0), s.checkNumbers(PropProtectedBefore)
}
