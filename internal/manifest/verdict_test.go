package manifest_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"evamcp.dev/operator/internal/manifest"
)

// Specs that the API server would refuse are compiled too, so the compiler meets what it never does in a cluster.
func TestAnyDamageToAnExampleIsJudgedInPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	values := []string{"", "{}", "[]", "[{}]", "-1", "x", `"${"`, "true"}
	names := must(filepath.Glob("../../examples/*/*.yaml"))
	judged := 0
	for _, name := range names {
		text := string(must(os.ReadFile(name)))
		if !strings.Contains(text, "\nkind: McpServer\n") {
			continue
		}
		lines := strings.Split(text, "\n")
		for range 40 {
			damaged, i := slices.Clone(lines), random.IntN(len(lines))
			key, _, _ := strings.Cut(lines[i], ":")
			damaged[i] = key + ": " + values[random.IntN(len(values))]
			damaged[random.IntN(len(lines))] = ""
			contents, _ := parse(strings.Join(damaged, "\n"))
			_, problems := manifest.NewSet([]manifest.Contents{contents}, "").Judge()
			for _, problem := range problems {
				if problem.Line < 1 || problem.Line > len(lines) || problem.Message == "" {
					t.Errorf("%s, line %d as %q: %s", name, i+1, damaged[i], problem)
				}
			}
			judged++
		}
	}
	if judged == 0 {
		t.Fatal("no example holds a McpServer")
	}
}
