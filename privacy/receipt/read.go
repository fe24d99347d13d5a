package receipt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"dredge/internal/fault"
)

var start = regexp.MustCompile(`\{\s*"(erasure|signature)"\s*:`)

// Clients print a value between other text, and some escape it. These undo
// that for a CSV field, a JSON string, and the batch mode of mysql.
var escapings = []*strings.Replacer{
	strings.NewReplacer(),
	strings.NewReplacer(`""`, `"`),
	strings.NewReplacer(`\\`, `\`, `\"`, `"`),
	strings.NewReplacer(`\\`, `\`),
}

// Read finds the receipts in what a client printed for SHOW RECEIPT, and checks their signatures.
func Read(text string) (receipts []Receipt, failure error) {
	for _, escaping := range escapings {
		receipts, err := readPlain(escaping.Replace(text))
		if err == nil && receipts != nil {
			return receipts, nil
		}
		failure = cmp.Or(failure, err)
	}
	return nil, cmp.Or(failure, fault.Invalid.New("it holds no receipt; save the answer of SHOW RECEIPT"))
}

func readPlain(text string) (receipts []Receipt, _ error) {
	for at := start.FindStringIndex(text); at != nil; at = start.FindStringIndex(text) {
		var v envelope
		decoder := jsontext.NewDecoder(strings.NewReader(text[at[0]:]))
		if json.UnmarshalDecode(decoder, &v, json.RejectUnknownMembers(true)) != nil {
			return nil, fault.Corrupt.New("a receipt is cut short, or is not valid JSON")
		}
		r, err := v.open()
		if err != nil {
			return nil, err
		}
		receipts, text = append(receipts, r), text[at[0]+int(decoder.InputOffset()):]
	}
	return receipts, nil
}

// CheckChain sorts receipts, and fails unless each follows the one before.
func CheckChain(receipts []Receipt) error {
	slices.SortFunc(receipts, func(a, b Receipt) int { return cmp.Compare(a.Number, b.Number) })
	for i := 1; i < len(receipts); i++ {
		switch before, r := receipts[i-1], receipts[i]; {
		case r.SHA256 == before.SHA256:
		case r.Number > before.Number+1:
			return fault.Corrupt.New("the chain has a gap: receipt %d is missing", before.Number+1)
		case r.Previous != before.SHA256:
			return fault.Corrupt.New("the chain is broken: receipt %d does not follow this receipt %d", r.Number, before.Number)
		}
	}
	return nil
}
