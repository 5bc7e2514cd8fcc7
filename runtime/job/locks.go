package job

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const slotPoll = 50 * time.Millisecond

// locks are how the processes that share a data directory agree on who runs a job, and on how many run.
// The kernel frees those of a process that dies.
type locks struct {
	dir string

	mu sync.Mutex
	// last holds, for each tenant, the turn of the job that joined its line last.
	last map[string]chan struct{}
}

// place is a job's place in its tenant's line. Done is closed when it has left the line.
type place struct {
	owner        string
	before, done chan struct{}
}

func newLocks(workDir string) *locks {
	return &locks{dir: filepath.Join(workDir, "jobs"), last: map[string]chan struct{}{}}
}

// take returns nil if another holds the lock.
func (l *locks) take(name string) (*flock.Flock, error) {
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(l.dir, url.QueryEscape(name)))
	if free, err := lock.TryLock(); !free {
		return nil, err
	}
	return lock, nil
}

// takeJob returns nil if another process runs the job.
func (l *locks) takeJob(id string) (release func(), err error) {
	lock, err := l.take(id)
	if lock == nil {
		return nil, err
	}
	// Its last holder may have removed the file after we opened it, and then our lock keeps nobody out.
	held, heldErr := lock.Stat()
	named, namedErr := os.Stat(lock.Path())
	if heldErr != nil || namedErr != nil || !os.SameFile(held, named) {
		return nil, lock.Unlock()
	}
	return func() { _, _ = os.Remove(lock.Path()), lock.Unlock() }, nil // a file that stays is empty, and free
}

func (l *locks) join(owner string) place {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := place{owner, l.last[owner], make(chan struct{})}
	l.last[owner] = p.done
	return p
}

// takeSlot waits for a job's turn, and then for one of its tenant's slots. A limit of zero is none.
func (l *locks) takeSlot(ctx context.Context, p place, limit func() int) (release func(), err error) {
	defer close(p.done)
	if p.before != nil {
		<-p.before // even if ctx has ended, or those behind would pass those ahead
	}
	for ; ctx.Err() == nil; sleep(ctx, slotPoll) {
		slots := limit()
		// A job takes a slot even with no limit, so that it counts if one is set while it runs.
		for slot := 0; slot < slots || slots == 0; slot++ {
			lock, err := l.take(fmt.Sprintf("slot-%s-%d", p.owner, slot))
			if lock != nil || err != nil {
				return func() { _ = lock.Unlock() }, err // closing the file cannot fail to free it
			}
		}
	}
	return nil, context.Cause(ctx)
}
