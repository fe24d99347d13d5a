package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dredge/privacy/receipt"
	"dredge/server/state"
)

func receiptCommand() *cli.Command {
	trust := func() []cli.Flag {
		return []cli.Flag{
			textFlag("key", "", "the public `KEY` that must have signed"),
			textFlag("state", "", "a state `DIR` to take that key from"),
		}
	}
	return &cli.Command{
		Name:  "receipt",
		Usage: "check or print the receipts of erasures, with no lake or server",
		Commands: []*cli.Command{
			{
				Name: "verify", Usage: "check receipts' signatures, and that each follows the one before", ArgsUsage: "FILE...",
				Description: "A file is the answer of SHOW RECEIPT, as any client printed it.", Flags: trust(), Action: verifyReceipts,
			},
			{Name: "html", Usage: "check a receipt and print it as a one-page certificate", ArgsUsage: "FILE", Flags: trust(), Action: printCertificate},
		},
	}
}

// maxReceiptBytes is room for tens of thousands in one file.
const maxReceiptBytes = 256 << 20

func readReceipts(name string) ([]receipt.Receipt, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxReceiptBytes+1))
	if len(text) > maxReceiptBytes {
		return nil, fmt.Errorf("it has more than %d bytes", maxReceiptBytes)
	} else if err != nil {
		return nil, err
	}
	return receipt.Read(string(text))
}

// trustedReceipts returns the receipts in the command's files, and whether a key was given to hold them to.
func trustedReceipts(cmd *cli.Command) (all []receipt.Receipt, pinned bool, err error) {
	key := cmd.String("key")
	if dir := cmd.String("state"); key == "" && dir != "" {
		if key, err = state.Dir(dir).ReceiptKey(); err != nil {
			return nil, false, err
		}
	}
	if cmd.NArg() == 0 {
		return nil, false, errors.New("name a file that holds the answer of SHOW RECEIPT")
	}
	for _, name := range cmd.Args().Slice() {
		receipts, err := readReceipts(name)
		if err != nil {
			return nil, false, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, receipts...)
	}
	for _, r := range all {
		if key != "" && !strings.EqualFold(r.PublicKey, key) {
			return nil, false, fmt.Errorf("receipt %d was signed by another key, %s", r.Number, r.PublicKey)
		}
	}
	return all, key != "", receipt.CheckChain(all)
}

func verifyReceipts(_ context.Context, cmd *cli.Command) error {
	receipts, pinned, err := trustedReceipts(cmd)
	if err != nil {
		return err
	}
	for _, r := range receipts {
		fmt.Printf("ok  receipt %d, request %s, completed %s, signed by %s\n", r.Number, printable(r.Request), r.CompletedAt.Format(time.RFC3339), r.PublicKey)
	}
	if !pinned {
		fmt.Println("Anyone can sign with a key of their own. Compare this one with the lake's, or give --key or --state.")
	}
	return nil
}

func printCertificate(_ context.Context, cmd *cli.Command) error {
	receipts, _, err := trustedReceipts(cmd)
	if err != nil {
		return err
	}
	if len(receipts) > 1 {
		return fmt.Errorf("a certificate is for one receipt, and there are %d", len(receipts))
	}
	return receipts[0].WriteHTML(os.Stdout)
}
