package delta

import "github.com/go-json-experiment/json"

// An Outline is a snapshot without its files, as it travels to a worker.
type Outline struct {
	Dir      string
	Version  int64
	Settings []byte
}

// Outline returns the snapshot's.
func (s *Snapshot) Outline() (Outline, error) {
	settings, err := (&Actions{Protocol: s.Protocol, Metadata: s.Metadata}).marshal()
	return Outline{s.Table.Dir, s.Version, settings}, err
}

// Of returns a snapshot by which to read and write a table's files. It lists none.
func (o Outline) Of(t *Table) (*Snapshot, error) {
	actions, err := ParseActions(o.Dir, o.Settings)
	if err != nil {
		return nil, err
	}
	s := t.Empty()
	s.Version = o.Version
	return s.With(actions)
}

// Actions travel as the log spells them, since gob would drop a pointer to zero, such as the first row id.

// GobEncode implements gob.GobEncoder.
func (a *Add) GobEncode() ([]byte, error) { return json.Marshal(a, jsonOptions) }

// GobDecode implements gob.GobDecoder.
func (a *Add) GobDecode(data []byte) error { return json.Unmarshal(data, a, jsonOptions) }

// GobEncode implements gob.GobEncoder.
func (r *Remove) GobEncode() ([]byte, error) { return json.Marshal(r, jsonOptions) }

// GobDecode implements gob.GobDecoder.
func (r *Remove) GobDecode(data []byte) error { return json.Unmarshal(data, r, jsonOptions) }
