package subject

import (
	"bytes"
	"encoding/gob"

	"dredge/lakefmt/column"
)

// A sentMatcher is a Matcher as it travels to a worker.
type sentMatcher struct {
	Sets       map[setName]column.Packed
	Words      int
	Indistinct bool
	Key        []byte
}

// GobEncode implements gob.GobEncoder.
func (m *Matcher) GobEncode() ([]byte, error) {
	sent := sentMatcher{map[setName]column.Packed{}, m.words, m.indistinct, m.key}
	for name, set := range m.sets {
		sent.Sets[name] = set.Values
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(sent)
	return data.Bytes(), err
}

// GobDecode implements gob.GobDecoder.
func (m *Matcher) GobDecode(data []byte) error {
	var sent sentMatcher
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&sent)
	*m = Matcher{sets: map[setName]*column.Set{}, words: sent.Words, indistinct: sent.Indistinct, key: sent.Key}
	for name, values := range sent.Sets {
		m.put(name, &values)
	}
	return err
}
