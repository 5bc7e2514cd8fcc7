package client

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"evamcp.dev/operator/runtime/wire"
)

func readEvents(source io.Reader) (found []string, at cursor, err error) {
	stream := newEvents(source, &at)
	defer stream.release()
	for {
		next, err := stream.next()
		if err != nil {
			return found, at, err
		}
		found = append(found, next.name+"|"+string(next.data))
	}
}

func TestEventsAreReadAsTheStandardSays(t *testing.T) {
	for name, test := range map[string]struct {
		stream string
		want   []string
		at     cursor
	}{
		"comments and empty events are skipped": {": hi\n\nevent: x\ndata:\n\ndata:1\n\n", []string{"|1"}, cursor{}},
		"lines of data are joined":              {"event: e\r\ndata: a\r\ndata:  b\r\n\r\n", []string{"e|a\n b"}, cursor{}},
		"an event without its end is dropped":   {"data: a\n\ndata: b\n", []string{"|a"}, cursor{}},
		"id and retry move the cursor":          {"id: 7\nretry: 20\n\nretry: soon\n\n", nil, cursor{"7", 20 * time.Millisecond}},
	} {
		t.Run(name, func(t *testing.T) {
			got, at, err := readEvents(strings.NewReader(test.stream))
			if !slices.Equal(got, test.want) || at != test.at || !errors.Is(err, io.EOF) {
				t.Errorf("got %q, %v, %v; want %q, %v", got, at, err, test.want, test.at)
			}
		})
	}
}

func TestEventOfManyShortLinesHasTheLimitOfAMessage(t *testing.T) {
	line := "data: " + strings.Repeat("x", 1<<10) + "\n"
	if _, _, err := readEvents(strings.NewReader(strings.Repeat(line, 17<<10) + "\n")); !errors.Is(err, wire.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestEventsSurviveAnyLineEndingAndChunking(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var stream strings.Builder
		var want []string
		end := []string{"\n", "\r\n"}[random.IntN(2)]
		for range random.IntN(5) {
			data := "{" + strings.Repeat([]string{"я", ": ", "\n", "data:"}[random.IntN(4)], random.IntN(20)) + "}"
			stream.WriteString(": ping" + end + "data: " + strings.ReplaceAll(data, "\n", end+"data: ") + end + end)
			want = append(want, "|"+data)
		}
		if got, _, _ := readEvents(iotest.OneByteReader(strings.NewReader(stream.String()))); !slices.Equal(got, want) {
			t.Fatalf("%q gave %q, want %q", stream.String(), got, want)
		}
	}
}

func FuzzEvents(f *testing.F) {
	f.Add("event: message\r\nid: 1\r\ndata: {\r\ndata: }\r\n\r\n: x\n\ndata")
	f.Fuzz(func(t *testing.T, stream string) {
		whole, _, _ := readEvents(strings.NewReader(stream))
		if split, _, _ := readEvents(iotest.OneByteReader(strings.NewReader(stream))); !slices.Equal(whole, split) {
			t.Errorf("read whole it gives %q, and by bytes %q", whole, split)
		}
	})
}
