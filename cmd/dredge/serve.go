package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/urfave/cli/v3"

	"dredge/server/wire"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:        "serve",
		Usage:       "answer MySQL clients",
		Description: "root's password is DREDGE_ROOT_PASSWORD, or else the one in the state folder, which the first start makes.",
		Flags: engineFlags(textFlag("listen", "127.0.0.1:3306", "the `ADDRESS` to listen on"),
			textFlag("metrics", "", "an `ADDRESS` on which to serve /metrics and /healthz over HTTP"),
			textFlag("log-format", "text", "text or json")),
		Action: serve,
	}
}

func serve(ctx context.Context, cmd *cli.Command) error {
	switch format := cmd.String("log-format"); format {
	case "text":
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	case "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	default:
		return fmt.Errorf("--log-format must be text or json, not %q", format)
	}
	engine, err := openEngine(ctx, cmd)
	if err != nil {
		return err
	}
	defer engine.Close()
	s, err := engine.Listen(cmd.String("listen"), wire.Limits{})
	if err != nil {
		return err
	}
	if address := cmd.String("metrics"); address != "" {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		monitor := &http.Server{Handler: engine.Monitor(), ReadHeaderTimeout: time.Minute}
		defer monitor.Close()
		go func() { _ = monitor.Serve(listener) }() // it ends by being closed
		slog.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	}
	slog.Info("listening", "address", s.Address(), "lake", cmd.String("lake"), "root_password", cmp.Or(s.PasswordFile, "from DREDGE_ROOT_PASSWORD"))
	defer slog.Info("stopped")
	return s.Serve(ctx)
}
