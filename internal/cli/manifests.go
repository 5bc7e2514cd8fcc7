package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"evamcp.dev/operator/internal/manifest"
)

// manifestFlags say which files validate, render and serve read.
type manifestFlags struct {
	paths     manifest.Paths
	namespace string
}

func (f *manifestFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.paths.Names, "filename", "f", nil, "a `file` or folder to read, or - for standard input; may be repeated")
	flags.BoolVarP(&f.paths.Recursive, "recursive", "R", false, "also read the folders inside a folder")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "the `namespace` of resources that name none (default: the one that the others name, or \"default\")")
	cobra.CheckErr(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
	// A shell turns -f *.yaml into one flag and further words.
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if f.paths.Names = append(f.paths.Names, args...); len(f.paths.Names) == 0 {
			return usagef("name a file or folder with -f")
		}
		return nil
	}
}

func (f *manifestFlags) read(cmd *cobra.Command) (*manifest.Set, error) {
	files, err := f.paths.Read(cmd.InOrStdin())
	if err != nil {
		return nil, unreachable(err)
	}
	return manifest.NewSet(manifest.Parse(files...), f.namespace), nil
}

// problemLines shows every error, and as many warnings as a person reads.
func problemLines(problems manifest.Problems) string {
	const maxWarnings = 50
	warnings := 0
	text := slices.DeleteFunc(slices.Clone(problems), func(problem manifest.Problem) bool {
		if problem.Severity == manifest.Warning {
			warnings++
		}
		return problem.Severity == manifest.Warning && warnings > maxWarnings
	}).String()
	if warnings > maxWarnings {
		text += fmt.Sprintf("and %s; evamcp validate --output json shows all\n", count(warnings-maxWarnings, "more warning"))
	}
	return text
}

func noteProblems(cmd *cobra.Command, problems manifest.Problems) {
	cmd.PrintErr(printable(problemLines(problems)))
}
