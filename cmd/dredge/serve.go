package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"

	"github.com/urfave/cli/v3"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:        "serve",
		Usage:       "answer MySQL clients",
		Description: "root's password is DREDGE_ROOT_PASSWORD, or else the one in the state folder, which the first start makes.",
		Flags:       engineFlags(textFlag("listen", "127.0.0.1:3306", "the `ADDRESS` to listen on")),
		Action:      serve,
	}
}

func serve(ctx context.Context, cmd *cli.Command) error {
	engine, err := openEngine(ctx, cmd)
	if err != nil {
		return err
	}
	defer engine.Close()
	s, err := engine.Listen(cmd.String("listen"), os.Getenv("DREDGE_ROOT_PASSWORD"))
	if err != nil {
		return err
	}
	slog.Info("listening", "address", s.Address(), "lake", cmd.String("lake"), "root_password", cmp.Or(s.PasswordFile, "from DREDGE_ROOT_PASSWORD"))
	defer slog.Info("stopped")
	return s.Serve(ctx)
}
