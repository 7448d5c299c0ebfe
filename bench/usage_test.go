//go:build bench

package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/e2e/harness"
)

func milliseconds(name string, d time.Duration) figure {
	return figure{name, float64(d) / float64(time.Millisecond), "ms"}
}

func seconds(name string, d time.Duration) figure { return figure{name, d.Seconds(), "s"} }

// commandCPU runs `outrigger` to its end.
func commandCPU(b *testing.B, args ...string) time.Duration {
	command := harness.Command(b, harness.Binary(b, "outrigger"), args...)
	output, err := command.CombinedOutput()
	require.NoError(b, err, "%s", output[max(0, len(output)-2000):])
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}

// cpuTime is what a process has used so far, in user and system mode.
func cpuTime(b *testing.B, p *harness.Process) time.Duration {
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every Linux
	fields := procFields(b, p, "stat", ") ")
	var user, system time.Duration
	_, err := fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	require.NoError(b, err)
	return (user + system) * tick
}

// peakMemory is the most that a process has had resident.
func peakMemory(b *testing.B, name string, p *harness.Process) figure {
	var kibibytes float64
	_, err := fmt.Sscan(procFields(b, p, "status", "VmHWM:")[0], &kibibytes)
	require.NoError(b, err)
	return figure{name, kibibytes / 1024, "MiB"}
}

func procFields(b *testing.B, p *harness.Process, file, after string) []string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.PID(), file))
	require.NoError(b, err)
	_, rest, found := strings.Cut(string(text), after)
	require.True(b, found, "%s has no %q", file, after)
	return strings.Fields(rest)
}
