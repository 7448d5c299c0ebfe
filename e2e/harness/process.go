//go:build e2e || bench

// Package harness runs real programs on loopback for end-to-end tests and
// benchmarks. All that it starts ends with the test, and shows the end of its
// log if the test failed. It needs Linux.
package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const shownLogLines = 60

// Process is a running program.
type Process struct {
	t       testing.TB
	command *exec.Cmd
	logFile string
	exited  chan struct{}
}

// Tool finds a program in $TOOLS/bin, or else on PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	if tools := os.Getenv("TOOLS"); tools != "" {
		if path, err := exec.LookPath(filepath.Join(tools, "bin", name)); err == nil {
			return path
		}
	}
	path, err := exec.LookPath(name)
	require.NoError(t, err, "`make e2e` installs the programs that these tests need")
	return path
}

// Command prepares a program that inherits none of the user's credentials,
// proxies or clusters, so that it can only reach what the test gives it.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir = t.TempDir()
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + command.Dir,
		"AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy", "AWS_REGION=" + Region, "AWS_EC2_METADATA_DISABLED=true",
	}
	// Cleanups do not run when `go test` times out.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

// Start runs a command in the background.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	require.NoError(t, command.Start())

	p := &Process{t: t, command: command, logFile: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = command.Wait() // ExitCode has the result
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			lines := strings.Split(p.Log(), "\n")
			t.Logf("%s:\n%s", filepath.Base(command.Path), strings.Join(lines[max(0, len(lines)-shownLogLines):], "\n"))
		}
	})
	return p
}

// PID is the process id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Log returns all that the process has printed so far.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.logFile)
	require.NoError(p.t, err)
	return string(text)
}

// Terminate sends SIGTERM and does not wait.
func (p *Process) Terminate() {
	require.NoError(p.t, p.command.Process.Signal(syscall.SIGTERM))
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // it may have ended already
	<-p.exited
}

// ExitCode waits for the process to end.
func (p *Process) ExitCode() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%s did not exit", p.command.Path)
	}
	return p.command.ProcessState.ExitCode()
}

// WaitUntil polls until ready succeeds, and fails at once if the process ends first.
func (p *Process) WaitUntil(interval time.Duration, ready func() error) {
	p.t.Helper()
	overdue := time.After(patience)
	for err := ready(); err != nil; err = ready() {
		select {
		case <-p.exited:
			p.t.Fatalf("%s ended with %s", p.command.Path, p.command.ProcessState)
		case <-overdue:
			p.t.Fatalf("%s is not ready: %v", p.command.Path, err)
		case <-time.After(interval):
		}
	}
}
