package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// termGrace is how long a child has between TERM and KILL.
	termGrace = 2 * time.Second
	// drainGrace bounds the wait for a pipe that some process which we could not end still holds.
	drainGrace = 10 * time.Second
)

// Spec is a child to start.
type Spec struct {
	// Args are the program, which is looked up in the child's PATH, and its arguments.
	Args []string
	// Env is added to the inherited variables, HOME and TMPDIR. Each is NAME=value, and the last of a name wins.
	Env []string
	Dir *Dir
	// Unconfined starts the child without Landlock and seccomp.
	Unconfined bool
	// WatchesStdin marks a child that stops by itself when stdin closes. Any other is killed if we die.
	WatchesStdin bool
	// Mask, if set, hides secrets in what is reported of stderr.
	Mask func(string) string
	// OnStderr, if set, gets each line of stderr, as from Lines.
	OnStderr func(line string)
}

// Process is a child. Call Stop, even if it has ended by itself.
type Process struct {
	// Stdin and Stdout are pipes, which take deadlines except on Windows.
	Stdin, Stdout *os.File

	spec     Spec
	child    *child
	tail     Tail
	stopping atomic.Bool
	done     chan struct{}
	err      error
}

// Start starts a child in a process group of its own. It fails with ErrUnavailable rather than start one unconfined.
func (s *Sandbox) Start(spec Spec) (*Process, error) {
	options := s.Options()
	cmd, err := command(spec, options)
	if err != nil {
		return nil, err
	}
	var ends pipes
	p := &Process{spec: spec, tail: Tail{Mask: spec.Mask}, done: make(chan struct{})}
	stderr := ends.output(&cmd.Stderr)
	p.Stdin, p.Stdout = ends.input(&cmd.Stdin), ends.output(&cmd.Stdout)
	if err = ends.err; err == nil {
		p.child, err = startChild(cmd, spec, options)
	}
	closeAll(ends.theirs...)
	if err != nil {
		closeAll(p.Stdin, p.Stdout, stderr)
		return nil, fmt.Errorf("the program %q could not start: %w", spec.Args[0], err)
	}
	go p.watch(stderr)
	return p, nil
}

func command(spec Spec, options Options) (*exec.Cmd, error) {
	if len(spec.Args) == 0 || spec.Args[0] == "" {
		return nil, errors.New("the program's name is empty; check the first item of its command")
	}
	if strings.ContainsRune(strings.Join(spec.Args, "")+strings.Join(spec.Env, ""), 0) {
		return nil, errors.New("an argument or variable holds a NUL character, which no program can take; remove it")
	}
	cmd := &exec.Cmd{Args: spec.Args, Dir: spec.Dir.Path(".")}
	cmd.Env = slices.Concat(options.Env, spec.Dir.env(), spec.Env)
	cmd.Env = cmd.Environ() // without repeated names
	var err error
	cmd.Path, err = options.findProgram(spec.Args[0], cmd.Env)
	return cmd, err
}

// findProgram is exec.LookPath in the child's PATH. A relative path starts at Base, since the child's directory is new.
func (o Options) findProgram(name string, env []string) (string, error) {
	if filepath.Base(name) != name {
		return o.absolute(name), nil
	}
	for _, variable := range env {
		if key, path, _ := strings.Cut(variable, "="); strings.EqualFold(key, "PATH") {
			for _, directory := range filepath.SplitList(path) {
				if found, err := exec.LookPath(filepath.Join(directory, name)); err == nil && filepath.IsAbs(found) {
					return found, nil
				}
			}
		}
	}
	return "", fmt.Errorf("the program %q is not in PATH; name an image that has it (under evamcp serve, install it), or give its full path", name)
}

func (p *Process) watch(stderr *os.File) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		p.readStderr(stderr)
	}()
	state, err := p.child.wait()
	drain(stderr, drained)
	if p.err = err; state != nil {
		p.err = p.exitError(state)
	}
	close(p.done)
}

func (p *Process) readStderr(stderr io.Reader) {
	var to io.Writer = &p.tail
	if p.spec.OnStderr != nil {
		lines := &Lines{Mask: p.spec.Mask, Each: p.spec.OnStderr}
		defer lines.Flush()
		to = io.MultiWriter(to, lines)
	}
	// Hiding WriteTo keeps the buffer small, which counts with many idle children.
	_, _ = io.CopyBuffer(to, struct{ io.Reader }{stderr}, make([]byte, 4<<10)) // a read error is the end of the stream
}

// drain waits for a pipe's reader, closes the pipe, and reports whether the end was reached.
func drain(pipe *os.File, drained <-chan struct{}) bool {
	whole := waitFor(drained, drainGrace)
	closeAll(pipe)
	<-drained
	return whole
}

// Done is closed when the child and all that it started have ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done, and returns nil or an *ExitError.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// PID returns the child's process id.
func (p *Process) PID() int { return p.child.cmd.Process.Pid }

// Stderr returns the masked end of the child's stderr so far.
func (p *Process) Stderr() string { return p.tail.String() }

// Memory returns the bytes of memory that the child and its descendants hold, without
// the files that they share with others. It is zero on other systems than Linux.
func (p *Process) Memory() int64 { return treeMemory(p.PID()) }

// Stop closes stdin, gives the child patience to exit, sends TERM and at last KILL, and closes the pipes.
// It returns when all has ended, and may be called more than once.
func (p *Process) Stop(patience time.Duration) {
	p.stopping.Store(true)
	closeAll(p.Stdin)
	if !waitFor(p.done, patience) {
		p.child.signal(syscall.SIGTERM)
		if !waitFor(p.done, termGrace) {
			p.child.signal(syscall.SIGKILL)
			<-p.done
		}
	}
	closeAll(p.Stdout)
}

// Run runs a child to its end. It stops the child when ctx ends or stdout refuses a write, and returns that cause.
func (s *Sandbox) Run(ctx context.Context, spec Spec, stdin string, stdout io.Writer) error {
	p, err := s.Start(spec)
	if err != nil {
		return err
	}
	defer p.Stop(0)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		_, _ = io.WriteString(p.Stdin, stdin) // a program need not read its input
		closeAll(p.Stdin)
	}()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		if _, err := io.Copy(stdout, p.Stdout); err != nil && !errors.Is(err, os.ErrClosed) {
			fail(err)
		}
	}()
	select {
	case <-p.done:
	case <-ctx.Done():
		p.Stop(0)
	}
	switch whole := drain(p.Stdout, drained); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case p.err == nil && !whole:
		return errors.New("the program has exited, but another process still holds its output open; have it start no daemon")
	}
	return p.err
}

func waitFor(done <-chan struct{}, patience time.Duration) bool {
	select {
	case <-done:
		return true
	default:
	}
	select {
	case <-done:
		return true
	case <-time.After(patience):
		return false
	}
}
