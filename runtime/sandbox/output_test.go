package sandbox

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func splitInTwo(text string, at int) (lines []string) {
	writer := Lines{Each: func(line string) { lines = append(lines, line) }}
	_, _ = writer.Write([]byte(text[:at]))
	_, _ = writer.Write([]byte(text[at:]))
	writer.Flush()
	return lines
}

func TestLinesEndAtEitherBreakAndAreBounded(t *testing.T) {
	got := splitInTwo("10%\r20%\r\nготово\n\n"+strings.Repeat("x", 1<<20)+"\nend", 10)
	if want := []string{"10%", "20%", "готово", strings.Repeat("x", lineBytes), "end"}; !slices.Equal(got, want) {
		t.Errorf("got %.20q", got)
	}
}

func TestACutShowsNoHalfOfASecret(t *testing.T) {
	tail := Tail{Mask: strings.NewReplacer("top-secret", "***").Replace}
	_, _ = tail.Write([]byte(strings.Repeat("x", 1<<20) + "top-secret" + strings.Repeat("y", tailBytes-6)))
	if got := tail.String(); strings.Contains(got, "secret") || !strings.Contains(got, "***") {
		t.Errorf("got %.20q", got)
	}
}

func FuzzLines(f *testing.F) {
	f.Add("один\r\nдва\xff\rтри", uint(3))
	f.Fuzz(func(t *testing.T, text string, at uint) {
		lines := splitInTwo(text, int(at%uint(len(text)+1)))
		if !slices.Equal(lines, splitInTwo(text, 0)) {
			t.Error("the lines depend on how the text was written")
		}
		for _, line := range lines {
			if line == "" || !utf8.ValidString(line) || strings.ContainsAny(line, "\r\n") {
				t.Errorf("bad line %q", line)
			}
		}
	})
}
