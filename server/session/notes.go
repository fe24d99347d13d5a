package session

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// Notes are all that binding a statement learned from outside its text: tables,
// views, guesses at sizes, the values of subqueries. From the same notes a worker
// arrives at the same plan, and never opens a log.
type Notes struct {
	Answers map[string][]byte
	// Variables are the user variables that the statement reads.
	Variables map[string]Value

	// replays is set in a worker.
	replays bool
	asked   int
}

// NewNotes returns empty notes to be filled.
func NewNotes() *Notes { return &Notes{Answers: map[string][]byte{}, Variables: map[string]Value{}} }

// Replay makes a session bind by notes.
func (s *Session) Replay(ctx *sql.Context, n *Notes) error {
	s.Notes, n.replays = n, true
	for name, v := range n.Variables {
		of, value, err := v.Decode(ctx)
		if err = cmp.Or(err, s.SetUserVariable(ctx, name, value, of)); err != nil {
			return err
		}
	}
	return nil
}

// Replays reports whether the notes are being read, and not written. Nil notes are neither.
func (n *Notes) Replays() bool { return n != nil && n.replays }

// Noted returns what ask answers or, in a worker, what it answered on the
// server. If it failed there, the error is missing. An empty key stands for the question's turn.
func Noted[T any](n *Notes, key string, missing error, ask func() (T, error)) (answer T, err error) {
	if n == nil {
		return ask()
	}
	if key == "" {
		n.asked++
		key = strconv.Itoa(n.asked)
	}
	if noted, ok := n.Answers[key]; n.replays && ok {
		err = gob.NewDecoder(bytes.NewReader(noted)).Decode(&answer)
		return answer, err
	} else if n.replays {
		return answer, missing
	}
	var noted bytes.Buffer
	if answer, err = ask(); err == nil {
		err = gob.NewEncoder(&noted).Encode(answer)
		n.Answers[key] = noted.Bytes()
	}
	return answer, err
}

// GetUserVariable implements sql.Session.
func (s *Session) GetUserVariable(ctx *sql.Context, name string) (sql.Type, any, error) {
	of, value, err := s.BaseSession.GetUserVariable(ctx, name)
	if err == nil && s.Notes != nil && !s.Notes.replays {
		s.Notes.Variables[name], err = NewValue(ctx, of, value)
	}
	return of, value, err
}

// A Value is one of GMS's as it travels.
type Value struct {
	Type, Text string
	IsNull     bool
}

// NewValue spells a value of a type.
func NewValue(ctx *sql.Context, of sql.Type, value any) (Value, error) {
	if value == nil {
		return Value{IsNull: true}, nil
	}
	if system, ok := of.(sql.SystemVariableType); ok {
		of = system.UnderlyingType()
	}
	if text, isText := value.(string); isText && types.IsText(of) { // it may be any bytes
		return Value{Type: of.String(), Text: text}, nil
	}
	spelled, err := of.SQL(ctx, nil, value)
	return Value{Type: of.String(), Text: spelled.ToString()}, err
}

// Decode is the inverse of NewValue.
func (v Value) Decode(ctx *sql.Context) (sql.Type, any, error) {
	if v.IsNull {
		return types.Null, nil, nil
	}
	of, err := planbuilder.ParseColumnTypeString(ctx, v.Type)
	if err != nil {
		return nil, nil, err
	}
	if text, ok := of.(sql.StringType); ok && types.IsTextOnly(of) {
		of, err = types.CreateString(text.Type(), text.Length(), sql.Collation_Default)
		return of, v.Text, err
	}
	value, _, err := of.Convert(ctx, v.Text)
	return of, value, err
}
