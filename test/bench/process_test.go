//go:build bench

package bench

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	programDir string
	programs   = map[string]string{}
)

// program builds a main package of the module once, as the images are built.
func program(b *testing.B, pkg string) string {
	b.Helper()
	if programs[pkg] == "" {
		built := filepath.Join(programDir, path.Base(pkg))
		if output, err := exec.CommandContext(b.Context(), "go", "build", "-tags", "grpcnotrace", "-o", built, "evamcp.dev/operator/"+pkg).CombinedOutput(); err != nil {
			b.Fatalf("build %s: %v\n%s", pkg, err, output)
		}
		programs[pkg] = built
	}
	return programs[pkg]
}

func freeAddress(b *testing.B) string {
	b.Helper()
	listener, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

// startServer runs a program until the benchmark ends, and returns its process id once address answers.
func startServer(b *testing.B, address string, command ...string) int {
	b.Helper()
	server := exec.CommandContext(b.Context(), command[0], command[1:]...)
	server.Stderr = os.Stderr
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = server.Wait() })
	ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
	defer cancel()
	for ctx.Err() == nil {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			_ = conn.Close()
			return server.Process.Pid
		}
		time.Sleep(5 * time.Millisecond)
	}
	b.Fatalf("%s does not listen on %s", command[0], address)
	return 0
}

// residentMiB is a process's resident memory now, and peakMiB the most that it has been.
func residentMiB(b *testing.B, pid int) float64 { return statusMiB(b, pid, "VmRSS") }
func peakMiB(b *testing.B, pid int) float64     { return statusMiB(b, pid, "VmHWM") }

func statusMiB(b *testing.B, pid int, field string) float64 {
	b.Helper()
	status, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	var kib float64
	if err == nil {
		_, value, _ := strings.Cut(string(status), "\n"+field+":")
		_, err = fmt.Sscan(value, &kib)
	}
	if err != nil {
		b.Fatalf("read %s of process %d: %v", field, pid, err)
	}
	return kib / 1024
}

// cpuTime is the user and system time that a process has used, to 10 ms.
func cpuTime(b *testing.B, pid int) time.Duration {
	b.Helper()
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	var user, system int64
	if err == nil {
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		_, err = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	}
	if err != nil {
		b.Fatalf("read the CPU time of process %d: %v", pid, err)
	}
	return time.Duration(user+system) * 10 * time.Millisecond
}
