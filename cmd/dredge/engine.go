package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/docker/go-units"
	"github.com/urfave/cli/v3"

	"dredge/catalog"
	"dredge/exec/cluster"
	"dredge/server"
)

const (
	defaultMemory = "2GiB"
	// defaultLogDays lets a yearly audit see the whole year.
	defaultLogDays = 400
)

func lakeFlags() []cli.Flag {
	lake := textFlag("lake", "", "the lake: a `DIR`, or an s3://, gs://, az:// or abfss:// URL")
	lake.Required = true
	return []cli.Flag{
		lake,
		&cli.StringSliceFlag{Name: "mount", Usage: "another lake as a database, `NAME=DIR|URL`", Sources: variable("mount")},
		textFlag("endpoint", "", "the `URL` of an object store other than the cloud's own"),
	}
}

func addressOf(cmd *cli.Command) catalog.Address {
	return catalog.Address{Root: cmd.String("lake"), Mounts: cmd.StringSlice("mount"), Endpoint: cmd.String("endpoint")}
}

func memoryFlag() cli.Flag {
	return textFlag("memory", defaultMemory, "the memory to stay within, as a `SIZE` such as 512MiB")
}

func engineFlags(more ...cli.Flag) []cli.Flag {
	return slices.Concat(lakeFlags(), []cli.Flag{
		textFlag("state", "", "`DIR` outside the lake for passwords, keys and spill files (default: dredge, in your configuration folder)"),
		memoryFlag(),
		textFlag("organisation", "", "your organisation's `NAME`, which receipts give", "organization"),
		textFlag("spark", "", "the `MASTER` of a Spark cluster for large statements, such as spark://host:7077 or yarn"),
		textFlag("spark-from", "64GiB", "the `SIZE` of the files to read from which a statement is large"),
		&cli.StringSliceFlag{Name: "spark-conf", Usage: "a `KEY=VALUE` for spark-submit", Sources: variable("spark-conf")},
		&cli.Uint16Flag{Name: "query-log-days", Value: defaultLogDays, Usage: "how many `DAYS` dredge.query_log keeps; 0 records nothing", Sources: variable("query-log-days")},
	}, more)
}

func openEngine(ctx context.Context, cmd *cli.Command) (*server.Engine, error) {
	config := server.Config{Address: addressOf(cmd), State: cmd.String("state"), QueryLogRetention: days(cmd.Uint16("query-log-days"))}
	config.Organisation, config.RootPassword = cmd.String("organisation"), os.Getenv("DREDGE_ROOT_PASSWORD")
	if master := cmd.String("spark"); master != "" {
		binary, err := os.Executable()
		if err != nil {
			return nil, err
		}
		config.Cluster.Scheduler = cluster.Spark{Master: master, Settings: cmd.StringSlice("spark-conf"), Binary: binary}
		if config.Cluster.From, err = units.RAMInBytes(cmd.String("spark-from")); err != nil {
			return nil, errors.New("--spark-from must be a size, such as 64GiB")
		}
	}
	return open(ctx, config, cmd.String("memory"))
}

func days(n uint16) time.Duration {
	return time.Duration(n) * 24 * time.Hour
}

const (
	minMemory = 128 << 20
	// heapFloor is a heap that is never worth collecting.
	heapFloor = 128 << 20
)

// ballast is never touched, so it takes no memory, but it counts as live heap.
var ballast []byte //nolint:unused // only the collector looks

// limitMemory holds the process to a size, and returns that in bytes.
func limitMemory(size string) (int64, error) {
	memory, err := units.RAMInBytes(size)
	if err != nil || memory < minMemory {
		return 0, fmt.Errorf("--memory must be a size of at least %s, such as 4GiB", units.BytesSize(minMemory))
	}
	ballast = make([]byte, heapFloor)
	// The rest is for the program itself. Joins and sorts get a part, and page buffers the remainder.
	debug.SetMemoryLimit(memory*7/8 + heapFloor - 32<<20)
	return memory, nil
}

func open(ctx context.Context, config server.Config, size string) (*server.Engine, error) {
	memory, err := limitMemory(size)
	if err != nil {
		return nil, err
	}
	if config.State == "" {
		home, err := os.UserConfigDir()
		if err != nil {
			return nil, fmt.Errorf("give --state: %w", err)
		}
		config.State = filepath.Join(home, "dredge")
	}
	if config.Lake, err = config.Address.Open(ctx, memory/4); err != nil {
		return nil, err
	}
	config.Memory = memory / 3
	return server.Open(ctx, config)
}
