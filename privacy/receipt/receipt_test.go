package receipt

import (
	"crypto/ed25519"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	. "dredge/lakefmt/laketest"
)

var signer = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func signed(number int64, previous string) Receipt {
	return Must(Sign(Erasure{Number: number, Previous: previous, Covered: []Table{{Name: "a.b", Reason: `§ 147 "AO" \ x`}}}, signer))
}

func TestAnyClientsOutputIsRead(t *testing.T) {
	r := signed(1, "")
	pretty := jsontext.Value(r.Text)
	Check(pretty.Indent())
	for _, text := range []string{
		r.Text, "receipt\r\n" + strings.ReplaceAll(r.Text, `\`, `\\`) + "\r\n", "+---+\n| " + r.Text + " |\n+---+", string(pretty),
		`"` + strings.ReplaceAll(r.Text, `"`, `""`) + `"`, `{"receipt":` + strconv.Quote(r.Text) + `}`,
	} {
		if got, err := Read(text); err != nil || len(got) != 1 || got[0].Text != r.Text {
			t.Errorf("%s\ngives %v, %v", text, got, err)
		}
	}
}

func TestChain(t *testing.T) {
	first := signed(1, "")
	if err := CheckChain([]Receipt{signed(2, first.SHA256), first}); err != nil {
		t.Error(err)
	}
	if CheckChain([]Receipt{first, signed(2, "another")}) == nil {
		t.Error("a receipt of another chain was accepted")
	}
}

// No text yields a receipt under our key but the one that we signed.
func FuzzRead(f *testing.F) {
	r := signed(1, "")
	for i := 0; i < len(r.Text); i += 7 {
		f.Add(r.Text[:i] + string(r.Text[i]^1) + r.Text[i+1:])
	}
	f.Fuzz(func(t *testing.T, text string) {
		receipts, _ := Read(text)
		for _, got := range receipts {
			if got.PublicKey == r.PublicKey && got.SHA256 != r.SHA256 {
				t.Errorf("a changed receipt was accepted: %s", got.Text)
			}
		}
	})
}
