package job

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const maxMessageBytes = 500

// CompileProgress compiles a progressPattern.
func CompileProgress(pattern string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("this is not a regular expression of RE2: %w", err)
	}
	if compiled.NumSubexp() == 0 {
		return nil, errors.New(`put the number in a group, as in PROGRESS (\d+)`)
	}
	return compiled, nil
}

// reading is a program's last word on its progress.
type reading struct {
	Progress int
	Message  string
}

// meter follows a program's progress. It is safe for concurrent use.
type meter struct {
	pattern *regexp.Regexp

	mu   sync.Mutex
	last reading
}

// note reads a line, and reports whether it told of progress. What follows the match is the message.
func (m *meter) note(line string) bool {
	match := m.pattern.FindStringSubmatchIndex(line)
	if match == nil || match[2] < 0 {
		return false
	}
	// A program in a Russian locale writes a decimal comma.
	percent, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(line[match[2]:match[3]]), ",", ".", 1), 64)
	if err != nil || math.IsNaN(percent) {
		return false
	}
	message := strings.TrimSpace(strings.TrimLeft(line[match[1]:], "%: "))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.last = reading{int(min(max(percent, 0), 100)), strings.ToValidUTF8(message[:min(len(message), maxMessageBytes)], "")}
	return true
}

func (m *meter) read() reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.last
}
