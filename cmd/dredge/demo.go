package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/urfave/cli/v3"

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
	why, sql  string
	mustFail  bool
	thenTrace bool
}

var runbook = []demoStep{
	{why: "Make the Parquet folder a Delta table, in place.", sql: "CONVERT TO DELTA parquet.`gdpr/customer`"},
	{why: "Count the customers who asked to be forgotten.", sql: "SELECT count(*) FROM gdpr.customer WHERE c_customer_id IN (SELECT c_customer_id FROM gdpr.keys_bulk)"},
	{why: "Delete them. Only the pages that hold them are rewritten.", thenTrace: true,
		sql: "DELETE FROM gdpr.customer AS t1 WHERE EXISTS (SELECT c_customer_id FROM gdpr.keys_bulk WHERE t1.c_customer_id = c_customer_id)"},
	{why: "They are still in the old version.", sql: "SELECT count(*) FROM gdpr.customer VERSION AS OF 0"},
	{why: "Nobody else is writing, so nothing needs retaining.", sql: "SET spark.databricks.delta.retentionDurationCheck.enabled = false"},
	{why: "Remove the old files, and the part of the log that describes them.", sql: "VACUUM gdpr.customer RETAIN 0 HOURS", thenTrace: true},
	{why: "The old version is gone.", sql: "SELECT count(*) FROM gdpr.customer VERSION AS OF 0", mustFail: true},
	{why: "The history is whole, and holds no literal. (DESCRIBE HISTORY has all of Spark's columns.)",
		sql: "SELECT version, user_name, operation, rows_deleted, files_vacuumed FROM dredge.history WHERE table_name = 'customer'"},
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
	engine, err := open(ctx, lake, state, defaultMemory)
	if err != nil {
		return err
	}
	defer engine.Close()
	traced, err := writeDemoLake(ctx, engine.Lake())
	if err != nil {
		return err
	}
	fmt.Printf("%s has %d made-up customers as plain Parquet, and a list of one in ten to erase.\n", lake, demoCustomers)
	local := engine.Local()
	defer local.Close()
	for _, step := range runbook {
		if err := step.run(ctx, local); err != nil {
			return err
		}
		if step.thenTrace {
			if err := trace(filepath.Join(lake, "gdpr", "customer"), traced); err != nil {
				return err
			}
		}
	}
	program, err := os.Executable()
	fmt.Printf(`
To look around, start a server and connect with any MySQL client:

    %s serve --lake %s --state %s
    mysql -h 127.0.0.1 -u root -p"$(cat %s)" gdpr

or, with no server:

    %[1]s sql --lake %[2]s --state %[3]s -e 'DESCRIBE HISTORY gdpr.customer'
`, shellWord(program), shellWord(lake), shellWord(state), shellWord(filepath.Join(state, "root-password")))
	return err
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
	fmt.Printf("\n-- %s\n%s;\n", s.why, s.sql)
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

// trace searches the bytes of a table's files for an address. The demo's files are not compressed, so that is a full search.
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
	fmt.Printf("-- Files of the table that hold the deleted %s: %s\n", address, cmp.Or(strings.Join(holders, ", "), "none"))
	return err
}
