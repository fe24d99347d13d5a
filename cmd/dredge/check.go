package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"dredge/catalog"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/admin"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "check that logs, files and statistics agree",
		ArgsUsage: "[TABLE]",
		Description: "Decodes every row of every table, or of the one given as db.table or as a path in the lake. " +
			"It also reports strings that are not UTF-8, and definitions that cannot be honoured. It changes nothing.",
		Flags:  lakeFlags(),
		Action: check,
	}
}

func check(ctx context.Context, cmd *cli.Command) error {
	if cmd.NArg() > 1 {
		return errors.New("check takes at most one table")
	}
	const buffers = 256 << 20
	storage, err := addressOf(cmd).Open(ctx, buffers)
	if err != nil {
		return err
	}
	defer storage.Close()
	tables, err := tablesToCheck(ctx, catalog.NewLake(storage), cmd.Args().First())
	if err != nil {
		return err
	}
	failed := 0
	for _, t := range tables {
		problems, err := admin.Check(ctx, t)
		if err != nil {
			return err
		}
		if len(problems) == 0 {
			fmt.Println("ok     ", t.Dir)
			continue
		}
		failed++
		fmt.Println("FAILED ", t.Dir)
		for _, problem := range problems {
			fmt.Println("        ", printable(problem))
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d tables have problems", failed, len(tables))
	}
	return nil
}

func tablesToCheck(ctx context.Context, lake *catalog.Lake, name string) ([]*delta.Table, error) {
	if name == "" {
		all, err := lake.All(ctx)
		system, systemErr := lake.SystemTables(ctx)
		return append(all, system...), errors.Join(err, systemErr)
	}
	if dir, err := lake.Resolve(name); err == nil {
		if t, exists, _ := lake.Find(ctx, dir); exists {
			return []*delta.Table{t}, nil
		}
	}
	database, table, qualified := strings.Cut(name, ".")
	if !qualified {
		database, table = catalog.MainDatabase, name
	}
	database, err := lake.Database(ctx, database)
	if err != nil {
		return nil, err
	}
	t, exists, err := lake.Table(ctx, database, table)
	if err == nil && !exists {
		err = fmt.Errorf("the lake has no table %s", name)
	}
	return []*delta.Table{t}, err
}
