package search

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/hamba/avro/v2/ocf"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dredge/exec/spill"
	"dredge/internal/fault"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/store"
	"dredge/privacy/subject"
)

// opaque names, by how they start, the formats that would hide text from a search of their bytes.
var opaque = map[string]string{
	"ORC\n": "ORC", "ORC\x11": "ORC", "%PDF-": "PDF", "\xfd7zXZ\x00": "xz", "7z\xbc\xaf": "7-Zip", "Rar!\x1a": "RAR", "\x04\x22\x4d\x18": "LZ4",
	"\xff\x06\x00\x00sNaPpY": "Snappy", "ARROW1": "Arrow IPC", "\xd0\xcf\x11\xe0": "Office 97", "PARE": "encrypted Parquet", "SQLite format 3": "SQLite",
}

// Limits on archives, far above real use.
const (
	maxNesting   = 4
	maxExpansion = 2000
)

// A content is a file, or what one unpacks to.
type content struct {
	name string
	// isLoose is set outside tables, where columns are known only by their names.
	isLoose bool
	depth   int
	// budget is how many more bytes the file may unpack to.
	budget *int64
}

func (s *searcher) inFile(ctx context.Context, key string, isLoose bool) (bool, error) {
	r, err := s.store.Open(ctx, key, store.Fresh)
	if err != nil {
		return false, err
	}
	defer r.Close()
	s.count(r.Size())
	return s.inContent(ctx, content{name: key, isLoose: isLoose, budget: new(maxExpansion*r.Size() + 1<<20)}, store.Whole(r))
}

func (s *searcher) inContent(ctx context.Context, c content, r *io.SectionReader) (bool, error) {
	head := make([]byte, min(16, r.Size()))
	if _, err := r.ReadAt(head, 0); err != nil && len(head) > 0 {
		return false, err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	for magic, format := range opaque {
		if starts(magic) {
			return false, fault.Unsupported.New("Dredge cannot look inside %s files", format)
		}
	}
	switch {
	case starts("PAR1"):
		return s.inParquet(ctx, c, r)
	case starts("Obj\x01"):
		return s.inAvro(ctx, r)
	case starts("PK\x03\x04"):
		return s.inZip(ctx, c, r)
	case starts("BZh") && bytes.Contains(head, []byte("1AY&SY")):
		return s.inUnpacked(ctx, c, bzip2.NewReader(r))
	case starts("\x1f\x8b\x08"):
		unpacked, err := gzip.NewReader(r)
		if err != nil {
			return false, err
		}
		return s.inUnpacked(ctx, c, unpacked)
	case starts("\x28\xb5\x2f\xfd"):
		unpacked, err := zstd.NewReader(r)
		if err != nil {
			return false, err
		}
		defer unpacked.Close()
		return s.inUnpacked(ctx, c, unpacked)
	}
	if holds, err := s.inText(ctx, r); holds || err != nil || !c.isLoose {
		return holds, err
	}
	return s.inNamedColumns(ctx, c.name, r), nil
}

// inUnpacked spills what it unpacks, since Parquet and zip are read from their ends.
func (s *searcher) inUnpacked(ctx context.Context, c content, unpacked io.Reader) (bool, error) {
	f, err := spill.NewFile(s.Env.SpillDir)
	if err != nil {
		return false, err
	}
	defer f.Close()
	size, err := io.Copy(f, io.LimitReader(unpacked, *c.budget+1))
	if *c.budget, c.depth = *c.budget-size, c.depth+1; *c.budget < 0 || c.depth > maxNesting {
		return false, fault.Limit.New("it unpacks to more than %d times its size, or nests more than %d archives", maxExpansion, maxNesting)
	} else if err != nil {
		return false, err
	}
	return s.inContent(ctx, c, io.NewSectionReader(f, 0, size))
}

func (s *searcher) inZip(ctx context.Context, c content, r *io.SectionReader) (bool, error) {
	archive, err := zip.NewReader(r, r.Size())
	if err != nil {
		return false, err
	}
	for _, member := range archive.File {
		unpacked, err := member.Open()
		if err != nil {
			return false, err
		}
		c.name = member.Name
		holds, err := s.inUnpacked(ctx, c, unpacked)
		if holds = holds || s.Matcher.InName(member.Name); holds || err != nil {
			return holds, err
		}
	}
	return false, nil
}

func (s *searcher) inParquet(ctx context.Context, c content, r *io.SectionReader) (bool, error) {
	f, err := parquet.Open("the file", r, r.Size())
	if err != nil {
		return false, err
	}
	seen, err := f.Search(ctx, parquet.Search{Bytes: s.Matcher.InMetadata, Values: func(leaf parquet.Leaf) parquet.Seeker {
		if kind, known := s.kindsByName[strings.ToLower(leaf.Path[len(leaf.Path)-1])]; known && c.isLoose {
			return s.seeker(leaf, kind)
		}
		return s.seeker(leaf)
	}})
	return seen.Rows != nil || seen.InDictionary || seen.InMetadata, err
}

// errAvro stands for the decoder's errors, which quote the data.
var errAvro = fault.Corrupt.New("it is not valid Avro")

// inAvro serves UniForm's manifests as well as landed files.
func (s *searcher) inAvro(ctx context.Context, r io.Reader) (bool, error) {
	decoder, err := ocf.NewDecoder(r)
	if err != nil {
		return false, errAvro
	}
	for ctx.Err() == nil && decoder.HasNext() {
		var record any
		if decoder.Decode(&record) != nil {
			return false, errAvro
		} else if s.inValue("", record) {
			return true, nil
		}
	}
	if decoder.Error() != nil {
		return false, errAvro
	}
	return false, nil
}

const (
	textBlock    = 1 << 20
	minTextBlock = 16 * subject.MaxPhrase
)

// inText reads blocks that start and end between words, and overlap by more than any identifier.
func (s *searcher) inText(ctx context.Context, r *io.SectionReader) (bool, error) {
	if !s.Matcher.SeeksText() {
		return false, nil
	}
	const separators = " \t\r\n,;\"|\x00"
	in := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), int(min(textBlock, r.Size()+minTextBlock)))
	for ctx.Err() == nil {
		block, err := in.Peek(in.Size())
		if errors.Is(err, io.EOF) {
			return s.Matcher.InText(block), nil
		} else if err != nil {
			return false, err
		}
		end := afterLast(block, separators)
		if s.Matcher.InText(block[:end]) {
			return true, nil
		}
		_, _ = in.Discard(afterLast(block[:end-subject.MaxPhrase], separators)) // those bytes are buffered
	}
	return false, context.Cause(ctx)
}

// afterLast returns the offset after the last separator near a block's end or, with none, its length.
func afterLast(block []byte, separators string) int {
	near := len(block) - 4*subject.MaxPhrase
	if at := bytes.LastIndexAny(block[near:], separators); at >= 0 {
		return near + at + 1
	}
	return len(block)
}
