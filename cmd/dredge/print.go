package main

import (
	"bufio"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"dredge/lakefmt/column"
	"dredge/server"
)

// A printer writes the answers to statements.
type printer interface {
	server.Receiver
	// End ends the answer to one statement, which may have failed partway.
	End(complete bool) error
}

func newPrinter(format string, out io.Writer) (printer, error) {
	switch format {
	case "table":
		return &tablePrinter{out: out}, nil
	case "csv":
		return csvPrinter{csv.NewWriter(out)}, nil
	case "json":
		return &jsonPrinter{out: bufio.NewWriter(out)}, nil
	}
	return nil, fmt.Errorf("--format must be table, csv or json, not %q", format)
}

// A tablePrinter draws tables of at most tableRows rows each, so memory stays bounded.
type tablePrinter struct {
	out   io.Writer
	names []string
	rows  [][]string
	drawn bool
}

const tableRows = 10_000

func (p *tablePrinter) Columns(names []string) error {
	p.names, p.drawn = names, false
	return nil
}

// printable keeps a value from steering the terminal.
func printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	return strings.Trim(strconv.Quote(text), `"`)
}

func (p *tablePrinter) Row(values []sqltypes.Value) error {
	row := make([]string, len(values))
	for i, v := range values {
		if row[i] = printable(v.ToString()); v.IsNull() {
			row[i] = "NULL"
		}
	}
	if p.rows = append(p.rows, row); len(p.rows) == tableRows {
		return p.draw()
	}
	return nil
}

func (p *tablePrinter) draw() error {
	table := tablewriter.NewTable(p.out, tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAlignment(tw.AlignLeft), tablewriter.WithTrimSpace(tw.Off))
	header := make([]string, len(p.names))
	for i, name := range p.names {
		header[i] = printable(name)
	}
	table.Header(header)
	err := errors.Join(table.Bulk(p.rows), table.Render())
	p.rows, p.drawn = nil, true
	return err
}

func (p *tablePrinter) Affected(rows uint64) error {
	_, err := fmt.Fprintf(p.out, "OK, %d rows affected\n", rows)
	return err
}

func (p *tablePrinter) End(complete bool) (err error) {
	if complete && p.names != nil && (p.rows != nil || !p.drawn) {
		err = p.draw()
	}
	p.names, p.rows = nil, nil
	return err
}

// A csvPrinter writes a header and rows. NULL is an empty field.
type csvPrinter struct{ out *csv.Writer }

// inert keeps a spreadsheet from running text as a formula.
func inert(text string) string {
	if _, notNumber := strconv.ParseFloat(text, 64); notNumber != nil && text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0 {
		return "'" + text
	}
	return text
}

func (p csvPrinter) Columns(names []string) error {
	header := make([]string, len(names))
	for i, name := range names {
		header[i] = inert(name)
	}
	return p.out.Write(header)
}

func (p csvPrinter) Row(values []sqltypes.Value) error {
	row := make([]string, len(values))
	for i, v := range values {
		if row[i] = v.ToString(); v.IsText() || v.IsBinary() {
			row[i] = inert(row[i])
		}
	}
	return p.out.Write(row)
}

func (csvPrinter) Affected(uint64) error { return nil }

func (p csvPrinter) End(bool) error {
	p.out.Flush()
	return p.out.Error()
}

// A jsonPrinter writes an object a line.
type jsonPrinter struct {
	out   *bufio.Writer
	names []string
	line  []byte
}

func (p *jsonPrinter) Columns(names []string) error {
	p.names = names
	return nil
}

func (p *jsonPrinter) Row(values []sqltypes.Value) error {
	line := p.line[:0]
	for i, v := range values {
		line = append(column.AppendQuoted(append(line, "{,"[min(i, 1)]), p.names[i]), ':')
		switch isNumber := v.IsIntegral() || v.IsFloat() || v.Type() == sqltypes.Decimal; {
		case v.IsNull():
			line = append(line, "null"...)
		case v.Type() == sqltypes.TypeJSON, isNumber && json.Valid(v.Raw()):
			line = append(line, v.Raw()...)
		case v.IsBinary():
			line = column.AppendQuoted(line, base64.StdEncoding.EncodeToString(v.Raw()))
		default:
			line = column.AppendQuoted(line, v.ToString())
		}
	}
	p.line = append(line, "}\n"...)
	_, err := p.out.Write(p.line)
	return err
}

func (p *jsonPrinter) Affected(rows uint64) error {
	_, err := fmt.Fprintf(p.out, "{\"affected_rows\":%d}\n", rows)
	return err
}

func (p *jsonPrinter) End(bool) error { return p.out.Flush() }
