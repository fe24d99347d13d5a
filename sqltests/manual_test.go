package sqltests

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "dredge/lakefmt/laketest"
)

// runPage runs a page's SQL blocks as one script. A comment gives the status that a statement must end in.
func runPage(t *testing.T, page string) *site {
	s := newSite(t)
	for _, block := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(Must(os.ReadFile("../docs/"+page))), -1) {
		for _, m := range regexp.MustCompile(`(?s)(.*?);(?: +-- status: (\w+))?\n`).FindAllStringSubmatch(block[1], -1) {
			if answer := s.root.rows(m[1]); m[2] != "" && !strings.Contains(answer[0], " | "+m[2]+" | ") {
				t.Errorf("%s answers %q", m[1], answer)
			}
		}
	}
	return s
}

func TestErasurePage(t *testing.T) {
	s := runPage(t, "erasure.md")
	s.root.want("SELECT name FROM shop.customer", "Bo Ray")
	s.wantGone("ann.lee@example.com")
}

func TestGovernancePage(t *testing.T) {
	s := runPage(t, "governance.md")
	s.root.want("SELECT email, ip, spent FROM shop.visit", "tok_... | tok_... | 5")
	s.root.want("SELECT event_name FROM information_schema.events", "nightly")
}

func TestAccountsPage(t *testing.T) {
	s := runPage(t, "accounts.md")
	s.connect("dashboards", "change me").wantError("FINISH ERASURES", 1142, "GRANT ERASE")
	s.root.want("SHOW GRANTS FOR privacy_team", "GRANT USAGE ON *.* TO `privacy_team`@`%`",
		"GRANT ERASE,EXPORT ON *.* TO `privacy_team`@`%`", "GRANT SELECT ON `dredge`.* TO `privacy_team`@`%`")
}

func TestTagsPage(t *testing.T) {
	s := runPage(t, "tags.md")
	s.root.want("SELECT id, referrer FROM shop.customer", "2 | NULL")
	s.root.want("SELECT street FROM shop.shipment", "2 Oak Street")
	s.root.want("SELECT rcpt FROM shop.mailing", `[{"email":"bo@example.com","name":"Bo"}]`)
	s.root.want("SELECT body FROM shop.ticket", "Ann ([erased], [erased]) wants a refund")
	s.root.want("SELECT (SELECT count(*) FROM shop.bronze) + (SELECT count(*) FROM shop.audience)", "0")
	s.wantGone("ann@example.com")
}
