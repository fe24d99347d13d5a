package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"golang.org/x/term"

	"dredge/server"
	"dredge/server/dialect"
)

const (
	firstPrompt = "dredge> "
	nextPrompt  = "     -> "
)

// runShell reads statements from a terminal. Its history stays in memory, since statements name people.
func runShell(ctx context.Context, local *server.Local, out printer) error {
	fmt.Println("End each statement with a semicolon. Ctrl-C stops one, and Ctrl-D or exit leaves.")
	terminal := newTerminal()
	for script := ""; ; {
		line, err := readLine(terminal)
		word := strings.ToLower(strings.Trim(line, " ;"))
		switch {
		case errors.Is(err, io.EOF) && script != "":
			script, terminal = "", newTerminal() // the old one would end again
			fmt.Println()
		case errors.Is(err, io.EOF), script == "" && (word == "exit" || word == "quit"):
			return nil
		case err != nil && !errors.Is(err, term.ErrPasteIndicator):
			return err
		default:
			script += line + "\n"
		}
		if !dialect.IsUnfinished(script) {
			runTyped(ctx, local, script, out)
			script = ""
		}
		terminal.SetPrompt(map[bool]string{true: firstPrompt, false: nextPrompt}[script == ""])
	}
}

func newTerminal() *term.Terminal {
	return term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, firstPrompt)
}

func readLine(terminal *term.Terminal) (line string, err error) {
	in := int(os.Stdin.Fd())
	cooked, err := term.MakeRaw(in)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, term.Restore(in, cooked)) }()
	if width, height, err := term.GetSize(in); err == nil && width > 0 {
		_ = terminal.SetSize(width, height) // it only redraws
	}
	return terminal.ReadLine()
}

// runTyped lets Ctrl-C end the statement and not the shell.
func runTyped(ctx context.Context, local *server.Local, script string, out printer) {
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), os.Interrupt)
	defer stop()
	started := time.Now()
	if err := runScript(ctx, local, script, out); err != nil {
		fmt.Fprintln(os.Stderr, describe(err))
	} else if strings.TrimSpace(script) != "" {
		fmt.Printf("(%.3f s)\n", time.Since(started).Seconds())
	}
}
