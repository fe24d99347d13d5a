package main

import (
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"dredge/exec/cluster"
	"dredge/server"
)

func workerCommand() *cli.Command {
	return &cli.Command{
		Name:        "worker",
		Usage:       "run file tasks for a Dredge that has --spark",
		Description: "Reads tasks on standard input and writes their results. Spark's executors start it.",
		Flags:       []cli.Flag{memoryFlag()},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			memory, err := limitMemory(cmd.String("memory"))
			if err != nil {
				return err
			}
			return cluster.Serve(ctx, os.Stdin, os.Stdout, server.Worker(memory/3))
		},
	}
}
