package controller

import (
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"evamcp.dev/operator/api/v1alpha1"
)

const (
	// resyncInterval retires old keys. A pass that finds nothing changed writes nothing.
	resyncInterval = time.Hour
	// recheckInterval is for what we do not watch: other people's objects, Gateways, CRDs and quotas.
	recheckInterval = 10 * time.Second
	// arrivalPatience is how long a new server's tenants and Secrets may take to follow it.
	arrivalPatience = 10 * time.Second
)

var (
	// errBlocked ends a pass for a problem that has been noted already.
	errBlocked = errors.New("an earlier problem leaves nothing to do")
	// errNamespaceGoing ends a pass quietly: the server is about to be deleted with its namespace.
	errNamespaceGoing = errors.New("the namespace is being deleted")
)

// problem is a reason why a server is not Ready. As an error, it ends a pass and is not retried with back-off.
type problem struct {
	reason, message string
	// waiting is true if the problem is expected to pass with nobody's help.
	waiting bool
	// unwatched is true if no event will tell us that it has been put right.
	unwatched bool
}

func (p *problem) Error() string { return p.message }

func stalled(reason, format string, args ...any) *problem {
	return &problem{reason: reason, message: fmt.Sprintf(format, args...)}
}

func unwatched(reason, format string, args ...any) *problem {
	return &problem{reason: reason, message: fmt.Sprintf(format, args...), unwatched: true}
}

func progressing(format string, args ...any) *problem {
	return &problem{reason: v1alpha1.ReasonProgressing, message: fmt.Sprintf(format, args...), waiting: true}
}

func (p *pass) note(found *problem) {
	if p.problems = append(p.problems, found); found.unwatched {
		p.retryWithin(recheckInterval)
	}
}

// noteFor treats a problem as one that will pass, until patience has gone by since a time.
func (p *pass) noteFor(found *problem, since time.Time, patience time.Duration) {
	if left := patience - time.Since(since); left > 0 {
		found.waiting = true
		p.retryWithin(left)
	}
	p.note(found)
}

// absorb notes an error that is a problem, and returns any other.
func (p *pass) absorb(err error) error {
	if found, isProblem := errors.AsType[*problem](err); isProblem {
		p.note(found)
		return nil
	}
	return err
}

// writeError tells the API server's verdict on an object, which is a problem, from a failure to get one.
func writeError(err error, id objectID) error {
	switch {
	case err == nil:
		return nil
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return fmt.Errorf("%w: %w", errNamespaceGoing, err)
	case apierrors.IsInvalid(err), apierrors.IsForbidden(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err):
		cause := strings.Join(strings.Fields(err.Error()), " ")
		return unwatched(v1alpha1.ReasonApplyFailed, "the API server refused %s: %s; correct the spec, or the quota or policy that is named", id, cause)
	}
	return fmt.Errorf("write %s: %w", id, err)
}

// outdated reports whether a write failed only because the cache was behind.
func outdated(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// shorten keeps a text within a number of bytes, and valid UTF-8.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const more = "…"
	return strings.ToValidUTF8(text[:limit-len(more)], "") + more
}
