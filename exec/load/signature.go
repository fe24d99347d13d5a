package load

import (
	"bytes"

	"dredge/internal/fault"
)

const saveAsCSV = "save the sheet as CSV UTF-8"

// signatures are how the files start that people mistake for text.
var signatures = []struct{ start, what, advice string }{
	{"PK\x03\x04", "a spreadsheet (.xlsx or .ods) or a zip archive", saveAsCSV + ", or unpack the archive"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook (.xls, or .xlsx with a password)", saveAsCSV},
	{"PAR1\x15", "a Parquet file", "load it with COPY INTO ... FILEFORMAT = PARQUET"},
	{"\x1f\x8b", "compressed with gzip", "give it a name that ends in .gz"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it, or use gzip"},
	{"%PDF-", "a PDF document", "export its rows as CSV"},
}

// signatureBytes is enough of a file for any signature.
const signatureBytes = 8

// checkIsText refuses, by its kind, a file that starts as a well-known binary format does.
func checkIsText(start []byte) error {
	for _, s := range signatures {
		if bytes.HasPrefix(start, []byte(s.start)) {
			return fault.Value.New("the file is %s, not text; %s", s.what, s.advice)
		}
	}
	return nil
}
