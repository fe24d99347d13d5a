// Command dredge serves Delta Lake tables over the MySQL protocol and erases personal data from them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // session time zones must work where the system has none

	"github.com/docker/go-units"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/urfave/cli/v3"

	"dredge/lakefmt/store"
	"dredge/server"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	app := &cli.Command{
		Name:     "dredge",
		Usage:    "serve Delta Lake tables over the MySQL protocol, and erase personal data from them",
		Commands: []*cli.Command{serveCommand(), sqlCommand(), demoCommand(), checkCommand(), receiptCommand()},
		Suggest:  true,
	}
	if err := app.Run(ctx, os.Args); err != nil {
		fmt.Fprintln(os.Stderr, describe(err))
		os.Exit(1)
	}
}

// describe spells an error as the mysql client does.
func describe(err error) string {
	if wire := new(mysql.SQLError); errors.As(err, &wire) {
		return fmt.Sprintf("ERROR %d (%s)%s: %s", wire.Num, wire.State, strings.TrimSuffix(err.Error(), wire.Error()), wire.Message)
	}
	return "dredge: " + err.Error()
}

// textFlag returns a flag that a DREDGE_* variable can set too.
func textFlag(name, value, usage string, aliases ...string) *cli.StringFlag {
	return &cli.StringFlag{Name: name, Aliases: aliases, Value: value, Usage: usage, Sources: variable(name)}
}

func variable(flag string) cli.ValueSourceChain {
	return cli.EnvVars("DREDGE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_")))
}

const (
	defaultMemory = "2GiB"
	// defaultLogDays lets a yearly audit see the whole year.
	defaultLogDays = 400
)

func engineFlags(more ...cli.Flag) []cli.Flag {
	lake := textFlag("lake", "", "the lake's folder, `DIR`")
	lake.Required = true
	return append([]cli.Flag{
		lake,
		textFlag("state", "", "`DIR` outside the lake for passwords, keys and spill files (default: dredge, in your configuration folder)"),
		textFlag("memory", defaultMemory, "the memory to stay within, as a `SIZE` such as 512MiB"),
		&cli.Uint16Flag{Name: "query-log-days", Value: defaultLogDays, Usage: "how many `DAYS` dredge.query_log keeps; 0 records nothing", Sources: variable("query-log-days")},
	}, more...)
}

func openEngine(ctx context.Context, cmd *cli.Command) (*server.Engine, error) {
	return open(ctx, cmd.String("lake"), cmd.String("state"), cmd.String("memory"), cmd.Uint16("query-log-days"))
}

const (
	minMemory = 128 << 20
	// heapFloor is a heap that is never worth collecting.
	heapFloor = 128 << 20
)

// ballast is never touched, so it takes no memory, but it counts as live heap.
var ballast []byte //nolint:unused // only the collector looks

func open(ctx context.Context, lake, state, size string, logDays uint16) (*server.Engine, error) {
	if strings.Contains(lake, "://") {
		return nil, errors.New("--lake must be a folder of this machine: object stores are not supported yet")
	}
	memory, err := units.RAMInBytes(size)
	if err != nil || memory < minMemory {
		return nil, fmt.Errorf("--memory must be a size of at least %s, such as 4GiB", units.BytesSize(minMemory))
	}
	if state == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return nil, fmt.Errorf("give --state: %w", err)
		}
		state = filepath.Join(config, "dredge")
	}
	ballast = make([]byte, heapFloor)
	// The rest is for the program itself. Joins and sorts get a part, and page buffers the remainder.
	debug.SetMemoryLimit(memory*7/8 + heapFloor - 32<<20)
	local, err := store.OpenLocal(lake)
	if err != nil {
		return nil, err
	}
	return server.Open(ctx, server.Config{Lake: local, State: state, Memory: memory / 3, QueryLogRetention: time.Duration(logDays) * 24 * time.Hour})
}
