package cluster

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"dredge/internal/fault"
)

//go:embed driver.py
var driverScript []byte

// Spark schedules each job as an application of its own, through spark-submit.
type Spark struct {
	Master string
	// Settings are KEY=VALUE.
	Settings []string
	// Binary is the Dredge that the executors run.
	Binary string
}

// stopTimeout is how long a driver has to see its tasks end.
const stopTimeout = time.Minute

// Run implements Scheduler.
func (s Spark) Run(ctx context.Context, key, job []byte, parts [][]byte, done func(int)) (_ [][]byte, err error) {
	dir, err := os.MkdirTemp("", "dredge-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	driver, err := s.submit(dir)
	if err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_, _ = driver.Wait(), listener.Close() // what went wrong is in its output
		close(exited)
	}()
	stopListening := context.AfterFunc(ctx, func() { _ = listener.Close() })
	defer stopListening()

	conn, err := listener.Accept()
	patience := time.Duration(0) // a driver that has not connected has no tasks
	var results [][]byte
	if err == nil {
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		results, err = converse(conn, slices.Concat([][]byte{key, job, []byte(strconv.Itoa(len(parts)))}, parts), len(parts), done)
		_, patience = conn.Close(), stopTimeout
	}
	select {
	case <-exited:
	case <-time.After(patience):
		_ = syscall.Kill(-driver.Process.Pid, syscall.SIGKILL)
		<-exited
	}
	if _, isSocket := errors.AsType[*net.OpError](err); isSocket || errors.Is(err, errSilent) {
		err = fmt.Errorf("the Spark driver ended: %s", lastWords(filepath.Join(dir, "output")))
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return results, nil
}

func (s Spark) submit(dir string) (*exec.Cmd, error) {
	program, script := "spark-submit", filepath.Join(dir, "dredge_driver.py")
	if home := os.Getenv("SPARK_HOME"); home != "" {
		program = filepath.Join(home, "bin", program)
	}
	if err := os.WriteFile(script, driverScript, 0o600); err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	settings, err := withDefaults(s.Settings)
	if err != nil {
		return nil, err
	}
	args := []string{"--master", s.Master, "--deploy-mode", "client", "--name", "Dredge"}
	for _, setting := range settings {
		args = append(args, "--conf", setting)
	}
	driver := exec.Command(program, append(args, script, filepath.Join(dir, "socket"), s.Binary)...)
	driver.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DREDGE_") })
	driver.Dir, driver.Stdout, driver.Stderr, driver.SysProcAttr = dir, output, output, &syscall.SysProcAttr{Setpgid: true}
	if err := driver.Start(); err != nil {
		return nil, fault.Invalid.New("--spark needs spark-submit on the PATH, or SPARK_HOME: %w", err)
	}
	return driver, nil
}

var errSilent = errors.New("the driver has gone")

func converse(conn net.Conn, frames [][]byte, answers int, done func(int)) (results [][]byte, _ error) {
	for _, frame := range frames {
		if err := writeFrame(conn, frameData, frame); err != nil {
			return nil, err
		}
	}
	for in := bufio.NewReader(conn); len(results) < answers; {
		switch kind, data, err := readFrame(in); {
		case err != nil:
			return nil, errSilent
		case kind == frameData:
			results = append(results, data)
		case kind == frameProgress:
			n, _ := strconv.Atoi(string(data))
			done(n)
		case kind == frameFailed:
			return nil, Failed(data)
		case kind == frameError:
			return nil, fmt.Errorf("the Spark job failed: %s", data)
		}
	}
	return results, nil
}

// lastWords picks the line of the driver's output that most likely says why it ended.
func lastWords(name string) (words string) {
	output, _ := os.ReadFile(name)
	telling := false
	for line := range strings.Lines(string(output)) {
		if tells := strings.Contains(line, "Exception") || strings.Contains(line, "Error"); line[0] > ' ' && (tells || !telling) {
			words, telling = strings.TrimSpace(line), tells
		}
	}
	return words
}
