// Package load reads CSV and JSON files as people really save them, as sources
// of rows for a table.
//
// A file is taken as it is meant wherever that is certain: another separator,
// a title above the header, empty rows, letter case, most spellings of dates
// and numbers. Where it is not certain, or a row is bad, the error names the
// file, the line and the cause.
package load

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/schema"
)

// A File is one to be loaded.
type File struct {
	Name     string
	Size     int64
	Modified time.Time
	Open     func(ctx context.Context) (io.ReaderAt, func() error, error)
}

// A Format reads files of one kind.
type Format interface {
	// Infer returns the columns of a file, with the types that its values have.
	Infer(ctx context.Context, f File) (schema.Type, error)
	// Source returns a file's rows, and the positions of the table's columns
	// that it has. The slot of each is its position plus one.
	Source(ctx context.Context, f File, table schema.Type) (exec.Source, []int, error)
}

// NewFormat returns the reader of "CSV" or "JSON".
func NewFormat(name string, options Options) (Format, error) {
	switch name {
	case "CSV":
		return csvFormat{options}, nil
	case "JSON":
		return jsonFormat{options}, nil
	}
	return nil, fault.Unsupported.New("FILEFORMAT must be CSV, JSON or PARQUET")
}

// counted reports progress as a file is read.
type counted struct {
	io.Reader
	progress *exec.Progress
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.progress.Done.Add(int64(n))
	return n, err
}

// withText calls read with a file's text, as UTF-8.
func (o Options) withText(ctx context.Context, f File, progress *exec.Progress, read func(io.Reader) error) error {
	data, done, err := f.Open(ctx)
	if err != nil {
		return err
	}
	text, err := o.decode(f.Name, counted{io.NewSectionReader(data, 0, f.Size), progress})
	if err == nil {
		err = read(text)
	}
	if err = errors.Join(err, done()); err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	return nil
}

// decode unpacks a file's bytes, and converts them to UTF-8.
func (o Options) decode(name string, stored io.Reader) (io.Reader, error) {
	bytes := bufio.NewReaderSize(stored, 256<<10)
	if strings.HasSuffix(strings.ToLower(name), ".gz") {
		unpacked, err := gzip.NewReader(bytes)
		if err != nil {
			return nil, err
		}
		bytes = bufio.NewReader(unpacked)
	}
	start, err := bytes.Peek(signatureBytes)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is the end
		return nil, err
	}
	if err := checkIsText(start); err != nil {
		return nil, err
	}
	return transform.NewReader(bytes, unicode.BOMOverride(o.decoder())), nil
}

func errAt(line int, format string, args ...any) error {
	return fault.Value.New("line %d: "+format, append([]any{line}, args...)...)
}

func errEncoding(line int) error {
	return errAt(line, "the text is not UTF-8; save the file as UTF-8, or name its encoding, as in FORMAT_OPTIONS ('encoding' = 'windows-1252')")
}

// Blame finds the first of some rows that a sink refuses, and has place say where that row is.
// The sink takes some rows again, which is harmless since the load has failed.
func Blame(sink exec.Consumer, b *expr.Batch, rows expr.Rows, place func(row int32) string) error {
	err := sink(b, rows)
	if !errors.Is(err, fault.NotNull) && !errors.Is(err, fault.Constraint) && !errors.Is(err, fault.Value) {
		return err
	}
	for len(rows) > 1 {
		if half := rows[:len(rows)/2]; sink(b, half) != nil {
			rows = half
		} else {
			rows = rows[len(half):]
		}
	}
	return fmt.Errorf("%s: %w", place(rows[0]), cmp.Or(sink(b, rows), err))
}

var nameSeparators = strings.NewReplacer(" ", "", "_", "", "-", "", "\u00a0", "")

// Match finds the table's column for a name in a file, or returns -1. Letter
// case and the separators between words do not matter, unless two columns differ only in those.
func Match(table schema.Type, name string) int {
	if at := table.Index(strings.TrimSpace(name)); at >= 0 {
		return at
	}
	alike := func(f schema.Field) bool {
		return strings.EqualFold(nameSeparators.Replace(f.Name), nameSeparators.Replace(name))
	}
	at := slices.IndexFunc(table.Fields, alike)
	if at >= 0 && slices.ContainsFunc(table.Fields[at+1:], alike) {
		return -1
	}
	return at
}

// MatchAll matches a file's names to distinct columns. An empty name gives -1.
func MatchAll(table schema.Type, names []string) ([]int, error) {
	positions := make([]int, len(names))
	for i, name := range names {
		switch positions[i] = Match(table, name); {
		case strings.TrimSpace(name) == "":
			positions[i] = -1
		case positions[i] < 0:
			return nil, fault.NoColumn.New("the file has a column %.60q, and the table has only %s", name, strings.Join(table.Names(), ", "))
		case slices.Contains(positions[:i], positions[i]):
			return nil, fault.Invalid.New("the file has the column %s twice", table.Fields[positions[i]].Name)
		}
	}
	return positions, nil
}
