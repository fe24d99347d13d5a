package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/urfave/cli/v3"

	"dredge/catalog"
	"dredge/privacy/receipt"
	"dredge/server"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:   "demo",
		Usage:  "make a small lake and run an erasure runbook on it",
		Flags:  []cli.Flag{textFlag("dir", "", "an empty `DIR` for the demo's lake and state (default: a new temporary folder)")},
		Action: demo,
	}
}

type demoStep struct {
	why, sql string
	mustFail bool
	// traces is an address to search the lake's bytes for afterwards.
	traces string
}

const (
	deletedAddress = "customer000000@example.com"
	erasedAddress  = "customer000001@example.com"
	uncompressed   = "TBLPROPERTIES ('delta.parquet.compression.codec' = 'none')"
)

var runbook = []demoStep{
	{why: "Make the Parquet folder a Delta table, in place.", sql: "CONVERT TO DELTA parquet.`gdpr/customer`"},
	{why: "Count the customers who asked to be forgotten.", sql: "SELECT count(*) FROM gdpr.customer WHERE c_customer_id IN (SELECT c_customer_id FROM gdpr.keys_bulk)"},
	{why: "Delete them. Only the pages that hold them are rewritten.", traces: deletedAddress,
		sql: "DELETE FROM gdpr.customer AS t1 WHERE EXISTS (SELECT c_customer_id FROM gdpr.keys_bulk WHERE t1.c_customer_id = c_customer_id)"},
	{why: "They are still in the old version.", sql: "SELECT count(*) FROM gdpr.customer VERSION AS OF 0"},
	{why: "Nobody else is writing, so nothing needs retaining.", sql: "SET spark.databricks.delta.retentionDurationCheck.enabled = false"},
	{why: "Remove the old files, and the part of the log that describes them.", sql: "VACUUM gdpr.customer RETAIN 0 HOURS", traces: deletedAddress},
	{why: "The old version is gone.", sql: "SELECT count(*) FROM gdpr.customer VERSION AS OF 0", mustFail: true},
	{why: "The history is whole, and holds no literal. (DESCRIBE HISTORY has all of Spark's columns.)",
		sql: "SELECT version, user_name, operation, rows_deleted, files_vacuumed FROM dredge.history WHERE table_name = 'customer'"},

	{why: "That was one table, by hand. A real lake has more.",
		sql: "CREATE TABLE gdpr.orders " + uncompressed + " AS SELECT c_customer_sk AS order_id, c_customer_id, c_birth_year % 90 AS total FROM gdpr.customer"},
	{sql: "CREATE TABLE gdpr.newsletter " + uncompressed + " AS SELECT c_email_address AS email FROM gdpr.customer WHERE c_customer_sk % 2 = 1"},
	{why: "Tags say, once, which columns name a person, and which table links their identifiers.",
		sql: "ALTER TABLE gdpr.customer SET TAGS ('identity' = 'true'),\n  ALTER COLUMN c_email_address SET TAGS ('identifier' = 'email'),\n  ALTER COLUMN c_customer_id SET TAGS ('identifier' = 'customer_id')"},
	{sql: "ALTER TABLE gdpr.orders SET TAGS ('on_erase' = 'anonymize'), ALTER COLUMN c_customer_id SET TAGS ('identifier' = 'customer_id')"},
	{sql: "ALTER TABLE gdpr.newsletter ALTER COLUMN email SET TAGS ('identifier' = 'email')", traces: erasedAddress},
	{why: "Now one statement finds a person in all three, removes them, purges, and verifies.",
		sql: "ERASE SUBJECT email = '" + erasedAddress + "' REQUEST 'DEMO-1' UNDER GDPR RETAIN 0 HOURS", traces: erasedAddress},
}

func demo(ctx context.Context, cmd *cli.Command) (err error) {
	dir := cmd.String("dir")
	if dir == "" {
		if dir, err = os.MkdirTemp("", "dredge-demo-"); err != nil {
			return err
		}
	}
	lake, state := filepath.Join(dir, "lake"), filepath.Join(dir, "state")
	if err := errors.Join(os.MkdirAll(dir, 0o777), os.Mkdir(lake, 0o777)); err != nil {
		return err
	}
	engine, err := open(ctx, server.Config{Address: catalog.Address{Root: lake}, State: state, QueryLogRetention: days(defaultLogDays)}, defaultMemory)
	if err != nil {
		return err
	}
	defer engine.Close()
	if err := writeDemoLake(ctx, engine.Lake()); err != nil {
		return err
	}
	fmt.Printf("%s has %d made-up customers as plain Parquet, and a list of one in ten to erase.\n", lake, demoCustomers)
	local := engine.Local()
	defer local.Close()
	for _, step := range runbook {
		if err := step.run(ctx, local); err != nil {
			return err
		}
		if step.traces != "" {
			if err := trace(lake, step.traces); err != nil {
				return err
			}
		}
	}
	page, err := saveReceipt(ctx, local, dir)
	if err != nil {
		return err
	}
	program, err := os.Executable()
	fmt.Printf(`
The receipt is in %[5]s.json, and its certificate in %[5]s.html. Anyone can check it:

    %[1]s receipt verify %[5]s.json

To look around, start a server and connect with any MySQL client:

    %[1]s serve --lake %[2]s --state %[3]s
    mysql -h 127.0.0.1 -u root -p"$(cat %[4]s)" gdpr

or, with no server:

    %[1]s sql --lake %[2]s --state %[3]s -e 'DESCRIBE HISTORY gdpr.customer'
`, shellWord(program), shellWord(lake), shellWord(state), shellWord(filepath.Join(state, "root-password")), shellWord(page))
	return err
}

// saveReceipt returns the path of the receipt and of its certificate, less their extensions.
func saveReceipt(ctx context.Context, local *server.Local, dir string) (string, error) {
	var answer, page bytes.Buffer
	out := csvPrinter{csv.NewWriter(&answer)}
	if err := errors.Join(local.Run(ctx, "SHOW RECEIPT 'DEMO-1'", out), out.End(true)); err != nil {
		return "", err
	}
	receipts, err := receipt.Read(answer.String())
	if err != nil {
		return "", err
	}
	text, name := receipts[0].Text+"\n", filepath.Join(dir, "DEMO-1")
	fmt.Printf("\n-- The receipt is signed, and holds no personal data.\nSHOW RECEIPT 'DEMO-1';\n%s", text)
	err = receipts[0].WriteHTML(&page)
	return name, errors.Join(err, os.WriteFile(name+".json", []byte(text), 0o666), os.WriteFile(name+".html", page.Bytes(), 0o666))
}

func shellWord(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool {
		return !strings.ContainsRune("/._-", r) && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func (s demoStep) run(ctx context.Context, local *server.Local) error {
	if s.why != "" {
		fmt.Printf("\n-- %s\n", s.why)
	}
	fmt.Printf("%s;\n", s.sql)
	out, start := &tablePrinter{out: os.Stdout}, time.Now()
	err := local.Run(ctx, s.sql, out)
	switch {
	case s.mustFail && err == nil:
		return errors.New("that statement should have failed")
	case s.mustFail:
		fmt.Println(describe(err))
		return nil
	case err != nil:
		return err
	}
	elapsed := time.Since(start)
	err = out.End(true)
	fmt.Printf("(%.3f s)\n", elapsed.Seconds())
	return err
}

// trace searches the bytes of a lake's files for an address. The demo's files are not compressed, so that is a full search.
func trace(dir, address string) error {
	var holders []string
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		if bytes.Contains(data, []byte(address)) {
			holders = append(holders, strings.TrimPrefix(name, dir+"/"))
		}
		return err
	})
	fmt.Printf("-- Files that hold %s: %s\n", address, cmp.Or(strings.Join(holders, ", "), "none"))
	return err
}
