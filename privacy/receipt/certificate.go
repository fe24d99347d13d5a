package receipt

import (
	_ "embed"
	"html/template"
	"io"
	"time"

	"github.com/docker/go-units"
)

//go:embed certificate.html
var certificateHTML string

var certificate = template.Must(template.New("").Funcs(template.FuncMap{
	"date": func(t time.Time) string { return t.UTC().Format("2 January 2006, 15:04 UTC") },
	"size": func(bytes int64) string { return units.HumanSizeWithPrecision(float64(bytes), 3) },
}).Parse(certificateHTML))

// WriteHTML writes the receipt as a page for people. The page loads nothing.
func (r Receipt) WriteHTML(w io.Writer) error { return certificate.Execute(w, r) }
